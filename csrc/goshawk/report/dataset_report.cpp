#include "goshawk/report/dataset_report.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

using Json = nlohmann::ordered_json;
using Split = DatasetReport::Split;

constexpr size_t kPlacesShown = 3;
constexpr int64_t kBarWidth = 40;

struct ClassCounts {
  std::string name;
  std::vector<int64_t> objects;  // by split
};

std::vector<ClassCounts> count_classes(const std::vector<Split>& splits) {
  std::vector<ClassCounts> classes;
  std::map<std::string, size_t> rows;
  for (size_t split = 0; split < splits.size(); ++split) {
    const Dataset& dataset = splits[split].dataset;
    for (size_t i = 0; const int64_t objects : objects_per_category(dataset)) {
      const std::string& name = dataset.categories[i++].name;
      const auto [row, added] = rows.emplace(name, classes.size());
      if (added) classes.push_back({.name = name, .objects = std::vector<int64_t>(splits.size())});
      classes[row->second].objects[split] += objects;
    }
  }
  return classes;
}

std::string class_table(const std::vector<Split>& splits) {
  const std::vector<ClassCounts> classes = count_classes(splits);
  if (classes.empty()) return {};
  size_t width = 17;
  for (const ClassCounts& row : classes) width = std::max(width, excerpt(row.name).size() + 2);
  const auto cell = [](const Split& split, const auto& value) {
    return fmt::format("  {:>{}}", value, std::max<size_t>(excerpt(split.dataset.name).size(), 7));
  };
  std::string text =
      fmt::format("\n{:<{}}",
                  splits.front().dataset.format == Format::kLabelMaps ? "Images per class"
                                                                      : "Objects per class",
                  width);
  for (const Split& split : splits) text += cell(split, excerpt(split.dataset.name));
  for (const ClassCounts& row : classes) {
    text += fmt::format("\n  {:<{}}", excerpt(row.name), width - 2);
    for (size_t i = 0; i < splits.size(); ++i) text += cell(splits[i], row.objects[i]);
  }
  return text + '\n';
}

std::string anchor_table(const AnchorFit& fit) {
  int64_t most = 0;
  for (const AnchorFit::Level& level : fit.levels) most = std::max(most, level.objects);
  if (most == 0) return {};
  std::string text = "\nObjects by the nearest anchor size, as training resizes them\n";
  for (const auto& [size, objects] : fit.levels) {
    text += fmt::format("  {:>6.0f} px {:>8} {}\n", size, objects,
                        std::string((objects * kBarWidth + most - 1) / most, '#'));
  }
  return text +
         fmt::format(
             "  No anchor reaches an IoU of {} with {} that are too small, {} too large and {} too thin.\n",
             AnchorFit::kLeastIou, fit.too_small, fit.too_large, fit.too_thin);
}

std::string indented(std::string text) {
  for (size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1))
    text.insert(at + 1, "  ");
  return text;
}

void add_problems(const Problems& found, const std::string& file, Json& problems) {
  for (const Problem& problem : found.all()) {
    problems.push_back({{"kind", problem.fault.kind},
                        {"file", file},
                        {"count", problem.count},
                        {"message", problem.fault.outcome},
                        {"places", problem.places}});
  }
}

void add_problems(const Split& split, Json& problems) {
  const std::string file = split.dataset.file;
  if (!split.error.empty()) {
    problems.push_back({{"kind", "refused"},
                        {"file", file},
                        {"count", 1},
                        {"message", split.error},
                        {"places", Json::array()}});
  }
  add_problems(split.dataset.problems, file, problems);
}

}  // namespace

std::string dataset_summary(const Dataset& dataset) {
  if (dataset.format == Format::kLabelMaps) {
    return fmt::format("{} images, {:.1f}% of whose pixels have one of {} classes",
                       dataset.images.size(), 100 * labelled_fraction(dataset),
                       dataset.categories.size());
  }
  int64_t empty = 0;
  int64_t objects = 0;
  int64_t crowds = 0;
  int64_t difficult = 0;
  int64_t ignored = 0;
  for (const Image& image : dataset.images) {
    empty += image.objects.empty() ? 1 : 0;
    objects += std::ssize(image.objects);
    crowds += std::ranges::count_if(image.objects, &Object::crowd);
    difficult += std::ranges::count_if(image.objects, &Object::difficult);
    ignored += std::ssize(image.ignored);
  }
  std::string text = fmt::format("{} images ({} without objects), {} objects",
                                 dataset.images.size(), empty, objects);
  if (crowds > 0)
    text += fmt::format(", of which {} are crowds ({:.0f}%)", crowds,
                        100.0 * static_cast<double>(crowds) / static_cast<double>(objects));
  if (difficult > 0) text += fmt::format(", of which {} are difficult", difficult);
  if (ignored > 0) text += fmt::format(", and {} more to ignore", ignored);
  return text;
}

std::string empty_categories_line(const Dataset& dataset) {
  std::vector<std::string> names;
  for (size_t i = 0; const int64_t objects : objects_per_category(dataset)) {
    const Category& category = dataset.categories[i++];
    if (objects == 0 && !category.placeholder) names.push_back(excerpt(category.name));
  }
  return names.empty() ? "" : fmt::format("\nno {}s of: {}", label_noun(dataset), listed(names));
}

std::string report_text(const DatasetReport& report) {
  std::string text;
  for (const Split& split : report.splits) {
    const Dataset& dataset = split.dataset;
    if (split.images == 0) continue;
    text += indented(fmt::format("{} ({}): {}{}{}", dataset.file.string(), name_of(dataset.format),
                                 dataset_summary(dataset), empty_categories_line(dataset),
                                 dataset.problems.summary(kPlacesShown))) +
            '\n';
  }
  text += class_table(report.splits) + anchor_table(report.anchors);
  for (const std::string& warning : report.warnings) text += fmt::format("\n{}\n", warning);
  if (!report.contact_sheet.empty())
    text += fmt::format("\nSee that the labels sit on their objects: {}\n", report.contact_sheet);
  if (!report.label_mistakes.empty())
    text += fmt::format("\nThe likeliest label mistakes: {}\n", report.label_mistakes);
  if (!report.to_label.empty())
    text += fmt::format("\nThe images to label first: {}\n", report.to_label);
  if (const auto& [files, losses] = report.conversion; !files.empty())
    text += '\n' +
            indented(fmt::format("Wrote {}{}", listed(files), losses.summary(kPlacesShown))) + '\n';
  return text;
}

std::string report_json(const DatasetReport& report) {
  int64_t images = 0;
  int64_t annotations = 0;
  size_t categories = 0;
  std::set<std::string> names;
  Json splits = Json::array();
  Json problems = Json::array();
  for (const Split& split : report.splits) {
    images += split.images;
    annotations += split.annotations;
    names.insert(split.categories.begin(), split.categories.end());
    categories = std::max({categories, names.size(), split.categories.size()});
    splits.push_back({{"name", split.dataset.name},
                      {"file", split.dataset.file.string()},
                      {"format", name_of(split.dataset.format)},
                      {"images", split.images},
                      {"annotations", split.annotations},
                      {"categories", split.categories.size()}});
    add_problems(split, problems);
  }
  const auto& [converted, losses] = report.conversion;
  add_problems(losses, listed(converted), problems);
  Json classes = Json::array();
  for (const auto& [name, objects] : count_classes(report.splits))
    classes.push_back({{"name", name}, {"objects", objects}});
  const AnchorFit& fit = report.anchors;
  Json levels = Json::array();
  for (const auto& [size, objects] : fit.levels)
    levels.push_back({{"size", size}, {"objects", objects}});
  const Json whole = {{"images", images},
                      {"annotations", annotations},
                      {"categories", categories},
                      {"problems", problems},
                      {"warnings", report.warnings},
                      {"splits", splits},
                      {"classes", classes},
                      {"anchors",
                       {{"levels", levels},
                        {"too_small", fit.too_small},
                        {"too_large", fit.too_large},
                        {"too_thin", fit.too_thin}}},
                      {"contact_sheet", report.contact_sheet},
                      {"converted", converted},
                      {"label_mistakes", report.label_mistakes},
                      {"to_label", report.to_label}};
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace goshawk
