#include "goshawk/annotations/catalog.h"

#include <algorithm>
#include <cstdlib>

#include "goshawk/annotations/coco_reader.h"
#include "goshawk/annotations/image_paths.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

std::vector<DatasetSource> catalog() {
  const char* const chosen = std::getenv("GOSHAWK_DATASETS");
  const fs::path root = chosen != nullptr && *chosen != 0 ? chosen : "datasets";
  std::vector<DatasetSource> sets;
  const auto add = [&](const std::string& name, const std::string& file,
                       const std::string& images) {
    sets.push_back({.name = name, .file = root / file, .image_folder = root / images});
  };
  const auto add_coco = [&](const std::string& year, const std::string& split) {
    const std::string name = fmt::format("coco_{}_{}", year, split);
    const std::string images = fmt::format("coco/{}{}", split == "train" ? "train" : "val", year);
    add(name, fmt::format("coco/annotations/instances_{}{}.json", split, year), images);
    add("keypoints_" + name,
        fmt::format("coco/annotations/person_keypoints_{}{}.json", split, year), images);
  };
  for (const char* split : {"train", "val"}) add_coco("2017", split);
  for (const char* split : {"train", "val", "minival", "valminusminival"}) add_coco("2014", split);
  for (const char* split : {"train", "val", "test"}) {
    for (const char* year : {"2007", "2012"}) {
      add(fmt::format("voc_{}_{}_cocostyle", year, split),
          fmt::format("voc/VOC{0}/Annotations/pascal_{1}{0}.json", year, split),
          fmt::format("voc/VOC{}/JPEGImages", year));
    }
    add(fmt::format("cityscapes_fine_instanceonly_seg_{}_cocostyle", split),
        fmt::format("cityscapes/annotations/instancesonly_filtered_gtFine_{}.json", split),
        "cityscapes/images");
  }
  return sets;
}

fs::path annotation_file_in(const fs::path& folder, const std::string& cited_key) {
  std::vector<std::string> files;
  for (const fs::path& place : {folder, folder / "annotations"}) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(place, absent)) {
      const bool hidden = entry.path().filename().string().starts_with('.');
      if (entry.path().extension() == ".json" && !hidden) files.push_back(entry.path());
    }
  }
  if (files.size() == 1) return files.front();
  std::ranges::sort(files);
  throw InputError(
      "{} names the folder {}, which holds {} JSON files{}{}.\nName one COCO annotation file.",
      cited_key, folder.string(), files.size(), files.empty() ? "" : ": ", listed(files));
}

}  // namespace

DatasetSource find_dataset(const std::string& entry, const std::string& cited_key) {
  std::vector<std::string> names;
  for (const DatasetSource& source : catalog()) {
    if (source.name == entry) return source;
    names.push_back(source.name);
  }
  if (!is_present(entry)) {
    const bool like_a_path = entry.find_first_of("/.") != std::string::npos;
    throw InputError(
        "{} names {}, which is neither a file nor in the catalog.\n{}", cited_key, entry,
        like_a_path
            ? "A relative path is looked for in the working folder, then beside the config file that gives it."
            : fmt::format(
                  "The nearest catalog name is {}; or give the path of a COCO annotation file.",
                  nearest(entry, names)));
  }
  const fs::path file =
      fs::is_directory(entry) ? annotation_file_in(entry, cited_key) : fs::path(entry);
  return {.name = file.stem(), .file = file};
}

Dataset open_dataset(const DatasetSource& source) {
  if (!is_present(source.file)) {
    throw InputError(
        "the data set {} needs {}, which is not there.\nPut it there, as datasets/README.md shows, or set GOSHAWK_DATASETS to the folder that holds it.",
        source.name, fs::absolute(source.file).string());
  }
  Dataset dataset = read_coco(source.file);
  dataset.name = source.name;
  if (dataset.images.empty()) throw InputError("{} lists no images.", source.file.string());
  for (const Image& image : dataset.images) require_size(dataset, image);
  locate_images(dataset, source.in_catalog() ? std::vector{source.image_folder}
                                             : usual_image_folders(source.file));
  return dataset;
}

}  // namespace goshawk
