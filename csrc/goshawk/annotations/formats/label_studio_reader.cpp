#include "goshawk/annotations/formats/label_studio_reader.h"

#include <algorithm>

#include "goshawk/annotations/discovery/file_names.h"
#include "goshawk/annotations/discovery/image_paths.h"
#include "goshawk/annotations/formats/dataset_builder.h"
#include "goshawk/annotations/formats/label_studio_regions.h"
#include "goshawk/base/error.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

constexpr Fault kNotLabelled{"image_without_labels",
                             "a task has no annotation, or only skipped ones, and is left out"};
constexpr Fault kSeveralAnnotations{
    "several_annotations",
    "a task has several annotations, and only its ground truth, or else its latest, is read"};
constexpr Fault kPredicted{
    "predictions_as_labels",
    "no task has an annotation, so its predictions are read, which nobody has checked"};
constexpr Fault kSeveralLabels{"several_labels",
                               "a region has several labels, and takes its first"};

struct LabelStudioTask {
  Id id;
  JsonNode data;
  std::vector<JsonNode> annotations;
  std::vector<JsonNode> predictions;
  bool is_minimal = false;  // from JSON-MIN, where one record is the data and an annotation
};

/// The path in /data/local-files/?d=PATH, or a URL without its server and its signature.
std::string path_in(std::string_view url) {
  if (const size_t at = url.find("?d="); at != std::string_view::npos)
    return without_percent_escapes(url.substr(at + 3));
  const size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return std::string(url);
  url.remove_prefix(std::min(url.find('/', scheme + 3), url.size()));
  return std::string(url.substr(0, url.find('?')));
}

bool names_image(const JsonNode& field) {
  const std::vector<JsonNode> pages = field.items();
  const std::string path = path_in((pages.empty() ? field : pages.front()).text());
  return !field.is_object() && (has_image_extension(path) || path.starts_with("/data/upload/"));
}

/// The export does not say which field of the data the <Image> tag shows.
std::vector<std::string> images_of(const LabelStudioTask& task,
                                   const std::vector<LabelStudioResult>& results) {
  std::set<std::string> targets;
  for (const LabelStudioResult& result : results) {
    if (result.record["original_width"]) targets.insert(result.record["to_name"].text());
  }
  std::vector<JsonNode> fields = task.data.items();
  std::erase_if(fields, std::not_fn(names_image));
  JsonNode field = fields.size() == 1 ? fields.front() : task.data["image"];
  if (fields.size() != 1 && targets.size() == 1 && task.data[*targets.begin()])
    field = task.data[*targets.begin()];
  if (!field || (fields.size() > 1 && targets.size() > 1)) {
    throw InputError(
        "its data has {} fields that name an image.\nGive each task one image, in the field \"image\"",
        fields.size());
  }
  std::vector<std::string> images;
  for (const JsonNode& page : field.is_list() ? field.items() : std::vector{field})
    images.push_back(path_in(page.text()));
  return images;
}

std::vector<LabelStudioResult> results_of(const LabelStudioTask& task, const JsonNode& annotation) {
  std::vector<LabelStudioResult> results;
  if (!task.is_minimal) {
    for (const JsonNode& result : annotation["result"].items())
      results.push_back({.record = result, .value = result["value"]});
    return results;
  }
  for (const JsonNode& tag : annotation.items()) {
    for (const JsonNode& result : tag.items()) {
      if (result["original_width"] || result["x"] || result["points"])
        results.push_back({.record = result, .value = result});
    }
  }
  return results;
}

/// JSON-MIN repeats a task for each of its annotations.
std::vector<LabelStudioTask> tasks_in(const JsonNode& root) {
  std::vector<LabelStudioTask> tasks;
  std::map<std::string, size_t> places;
  for (const JsonNode& node : root.is_list() ? root.items() : std::vector{root}) {
    const std::string id = node["id"] ? node["id"].text() : std::to_string(tasks.size() + 1);
    const JsonNode annotations = node["annotations"] ? node["annotations"] : node["completions"];
    const bool is_minimal = !node["data"].is_object();
    const size_t place =
        is_minimal ? places.try_emplace(id, tasks.size()).first->second : tasks.size();
    if (place == tasks.size()) {
      const auto number = parse_integer(id);
      tasks.push_back({.id = {.text = number ? std::to_string(*number) : id, .quoted = !number},
                       .data = is_minimal ? node : node["data"],
                       .is_minimal = is_minimal});
    }
    LabelStudioTask& task = tasks[place];
    if (!is_minimal) {
      task.annotations = annotations.items();
      task.predictions = node["predictions"].items();
      std::erase_if(task.predictions, [](const JsonNode& one) { return !one.is_object(); });  // ids
    } else if (node["annotation_id"] || !results_of(task, node).empty()) {
      task.annotations.push_back(node);
    }
    std::erase_if(task.annotations, [](const JsonNode& annotation) {
      return annotation["was_cancelled"].is_true() || annotation["skipped"].is_true();
    });
  }
  std::ranges::stable_sort(tasks, {},
                           [](const LabelStudioTask& task) { return parse_integer(task.id.text); });
  return tasks;
}

JsonNode chosen_annotation(const LabelStudioTask& task) {
  return std::ranges::max(task.annotations, {}, [](const JsonNode& annotation) {
    return std::tuple(annotation["ground_truth"].is_true(), annotation["updated_at"].text(),
                      annotation["created_at"].text(), parse_integer(annotation["id"].text()));
  });
}

struct Page {
  Image image;
  std::vector<Shape> shapes;
  std::vector<Id> extra_labels;
};

/// A task may have a list of images, and each region then has the index of its own.
std::vector<Page> pages_of(const LabelStudioTask& task, PngDecoder decode_png) {
  const std::vector<LabelStudioResult> results = results_of(task, chosen_annotation(task));
  const std::vector<std::string> files = images_of(task, results);
  std::vector<std::vector<LabelStudioResult>> by_page(files.size());
  for (const LabelStudioResult& result : results) {
    const double index = result.record["item_index"].number_or(0);
    if (index < 0 || index >= static_cast<double>(files.size()))
      throw InputError("\"item_index\" is {}, but it has {} images", index, files.size());
    by_page[static_cast<size_t>(index)].push_back(result);
  }
  if (files.size() > 1 && task.is_minimal)
    throw InputError(
        "JSON-MIN does not say which of its images a region is on.\nExport it as JSON");
  std::vector<Page> pages(files.size());
  for (size_t i = 0; i < pages.size(); ++i) {
    const Id own{.text = fmt::format("{}_{}", task.id.text, i), .quoted = true};
    pages[i].image = {.id = pages.size() == 1 ? task.id : own, .file = files[i]};
    pages[i].shapes = read_regions(by_page[i], decode_png, pages[i].extra_labels);
  }
  return pages;
}

}  // namespace

Dataset read_label_studio(const DatasetSource& source, PngDecoder decode_png) {
  const JsonDocument document(source.file);
  DatasetBuilder builder(source, ExifFrame::kUpright);
  std::vector<LabelStudioTask> tasks = tasks_in(document.root());
  const bool has_annotations = std::ranges::any_of(
      tasks, [](const LabelStudioTask& task) { return !task.annotations.empty(); });
  for (LabelStudioTask& task : tasks) {
    const auto place = [&] { return "task " + excerpt(task.id.text); };
    if (!has_annotations && !task.predictions.empty()) {
      builder.problems().add(kPredicted, place);
      task.annotations = task.predictions;
    }
    if (task.annotations.size() != 1)
      builder.problems().add(task.annotations.empty() ? kNotLabelled : kSeveralAnnotations, place);
    if (task.annotations.empty()) continue;
    std::vector<Page> pages;
    try {
      pages = pages_of(task, decode_png);
    } catch (const InputError& error) {
      throw InputError("{}: {}: {}.", source.file.string(), place(), error.what());
    }
    for (Page& page : pages) {
      for (const Id& id : page.extra_labels)
        builder.problems().add(kSeveralLabels, [&] { return cite({.id = id}, page.image); });
      builder.add_image(std::move(page.image), std::move(page.shapes));
    }
  }
  return builder.finish();
}

}  // namespace goshawk
