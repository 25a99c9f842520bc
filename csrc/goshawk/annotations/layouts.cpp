#include "goshawk/annotations/layouts.h"

#include <algorithm>
#include <functional>
#include <set>

#include "goshawk/annotations/cityscapes.h"
#include "goshawk/annotations/pair_list.h"
#include "goshawk/annotations/yolo_layout.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

using Sources = std::vector<DatasetSource>;

DatasetSource coco_source(const fs::path& file) {
  const std::string stem = file.stem();
  return {.name = stem,
          .split = purpose_of(stem) ? stem : file.parent_path().filename().string(),
          .file = file};
}

Sources coco_sources(const fs::path& folder) {
  std::vector<fs::path> files = files_in(folder / "annotations", ".json");
  if (files.empty()) files = files_in(folder, ".json");
  // COCO and CVAT put keypoints, captions and more beside the instances.
  const auto has_instances = [](const fs::path& file) {
    return file.filename().string().starts_with("instances");
  };
  if (std::ranges::any_of(files, has_instances)) std::erase_if(files, std::not_fn(has_instances));
  Sources sources(files.size());
  std::ranges::transform(files, sources.begin(), coco_source);
  return sources;
}

DatasetSource voc_source(const fs::path& file, const fs::path& xml_folder,
                         const std::string& name) {
  return {.name = name, .split = name, .format = Format::kVoc, .file = file, .parts = {xml_folder}};
}

fs::path xml_folder_in(const fs::path& folder) {
  for (const fs::path& place :
       {folder / "Annotations", folder / "annotations", folder / "labels", folder}) {
    if (!files_in(place, ".xml").empty()) return place;
  }
  return {};
}

Sources voc_sources(const fs::path& folder) {
  const fs::path xml_folder = xml_folder_in(folder);
  std::vector<fs::path> lists = files_in(folder / "ImageSets/Main", ".txt");
  if (xml_folder.empty() && (lists.empty() || !is_folder(folder / "Annotations"))) return {};
  if (lists.empty()) return {voc_source(xml_folder, xml_folder, folder.filename())};
  std::set<std::string> names;
  for (const fs::path& list : lists) names.insert(list.stem());
  Sources sources;
  for (const fs::path& list : lists) {
    const std::string name = list.stem();
    const size_t joint = name.rfind('_');
    const bool of_one_class = joint != std::string::npos && names.contains(name.substr(joint + 1));
    const bool of_two_splits =
        name == "trainval" && names.contains("train") && names.contains("val");
    if (!of_one_class && !of_two_splits)
      sources.push_back(
          voc_source(list, xml_folder.empty() ? folder / "Annotations" : xml_folder, name));
  }
  return sources;
}

/// A part of a YOLO folder, such as valid/, valid/images/ or val.txt.
Sources yolo_part(const fs::path& path) {
  const fs::path named = path.filename() == "images" ? path.parent_path() : path;
  const fs::path images = is_folder(path / "images") ? path / "images" : path;
  for (const fs::path& root : {path.parent_path(), path.parent_path().parent_path()}) {
    const fs::path file = yolo_classes_file(root);
    if (!file.empty())
      return {{.name = named.stem(),
               .split = named.stem(),
               .format = Format::kYolo,
               .file = file,
               .parts = {images}}};
  }
  return {};
}

Sources sources_of_file(const fs::path& file) {
  const fs::path folder = file.parent_path();
  if (is_pair_list(file)) return {pair_list_source(file)};
  if (has_extension(file, ".yaml") || has_extension(file, ".yml") ||
      file == yolo_classes_file(folder))
    return yolo_splits(file);
  if (has_extension(file, ".xml")) return {voc_source(file, folder, file.stem())};
  if (has_extension(file, ".zip"))
    throw InputError("{} is an archive.\nUnpack it, and give its folder.", file.string());
  if (has_extension(file, ".csv")) return {};
  if (!has_extension(file, ".txt")) return {coco_source(file)};
  for (const fs::path& root : {folder.parent_path().parent_path(), folder}) {
    if (const fs::path xml = xml_folder_in(root); !xml.empty())
      return {voc_source(file, xml, file.stem())};
  }
  return yolo_part(file);
}

Sources pair_lists_in(const fs::path& folder) {
  Sources sources;
  for (const char* split : {"train", "val", "valid", "test"}) {
    for (const char* extension : {".txt", ".csv", ".lst"}) {
      const fs::path file = (folder / split).concat(extension);
      if (is_file(file) && is_pair_list(file)) sources.push_back(pair_list_source(file));
    }
  }
  return sources;
}

/// Tools leave stray JSON and classes.txt files in folders of the other formats, hence the order.
Sources sources_in(const fs::path& folder) {
  const fs::path classes = yolo_classes_file(folder);
  const bool has_labels = files_in(folder / "labels", ".xml").empty() &&
                          (is_folder(folder / "labels") || files_in(folder, ".txt").size() > 1);
  Sources coco = coco_sources(folder);
  Sources voc = voc_sources(folder);
  if (Sources lists = coco.empty() && voc.empty() && !is_folder(folder / "gtFine")
                          ? pair_lists_in(folder)
                          : Sources();
      !lists.empty())
    return lists;
  if (!classes.empty() && (has_labels || (coco.empty() && voc.empty())))
    return yolo_splits(classes);
  const bool stray_xml =
      xml_folder_in(folder) == folder && files_in(folder, ".xml").size() <= coco.size();
  return voc.empty() || stray_xml ? coco : voc;
}

/// The data sets in those folders of `parent` that are named as splits.
Sources sources_of_splits(const fs::path& parent) {
  Sources sources;
  for (const fs::path& inner : entries_of(parent)) {
    if (!is_folder(inner) || !purpose_of(inner.filename().string())) continue;
    for (DatasetSource& source : sources_in(inner)) {
      source.split = inner.filename();
      sources.push_back(std::move(source));
    }
  }
  return sources;
}

Sources sources_of_folder(const fs::path& folder) {
  if (Sources own = sources_in(folder); !own.empty()) return own;
  if (Sources cities = cityscapes_splits(folder); !cities.empty()) return cities;
  for (const fs::path& parent : {folder, folder / "annotations", folder / "Annotations"}) {
    if (Sources splits = sources_of_splits(parent); !splits.empty()) return splits;
  }
  const bool is_part = purpose_of(folder.filename().string()) || folder.filename() == "images" ||
                       folder.parent_path().filename() == "images";
  if (Sources part = is_part ? yolo_part(folder) : Sources(); !part.empty()) return part;
  // An archive is often unpacked into a folder of its own name.
  std::vector<fs::directory_entry> inner = entries_of(folder);
  std::erase_if(inner, [](const auto& entry) { return !is_folder(entry) || entry.is_symlink(); });
  return inner.size() == 1 ? sources_of_folder(inner.front()) : Sources();
}

}  // namespace

std::optional<Purpose> purpose_of(std::string_view split) {
  const std::string name = lower_case(split);
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
  for (size_t at = name.find_first_of(kLetters); at != std::string::npos;) {
    const size_t end = name.find_first_not_of(kLetters, at);
    const std::string word = name.substr(at, end - at);
    if (word == "train" || word == "training" || word == "trainval") return Purpose::kTrain;
    if (word == "val" || word == "valid" || word == "validation" || word == "eval")
      return Purpose::kValidate;
    if (word == "test" || word == "testing") return Purpose::kTest;
    at = name.find_first_of(kLetters, end);
  }
  return std::nullopt;
}

std::vector<DatasetSource> sources_at(const fs::path& path, Labels wanted) {
  if (!is_present(path)) throw InputError("{} is not there.", path.string());
  // Only the way to it is resolved: a data set that is a link keeps its own name and neighbours.
  fs::path whole = fs::absolute(path);
  if (!whole.has_filename()) whole = whole.parent_path();
  whole = (fs::canonical(whole.parent_path()) / whole.filename()).lexically_normal();
  if (!whole.has_filename()) whole = whole.parent_path();
  Sources sources = wanted == Labels::kOfPixels ? pair_lists_in(whole) : Sources();
  if (sources.empty())
    sources = is_folder(whole) ? sources_of_folder(whole) : sources_of_file(whole);
  if (!sources.empty()) return sources;
  throw InputError(
      "{} is no data set that Goshawk knows.\nIt reads a COCO JSON file, Pascal VOC's XML files, Cityscapes' gtFine, YOLO labels that have a data.yaml, classes.txt or obj.names, and lists of lines such as images/a.jpg,labels/a.png.",
      path.string());
}

}  // namespace goshawk
