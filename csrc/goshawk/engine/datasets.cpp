#include "goshawk/engine/datasets.h"

#include "goshawk/annotations/catalog.h"
#include "goshawk/annotations/coco_reader.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"

namespace goshawk {

std::vector<Dataset> open_datasets(const Config& config, Split split, IfAbsent if_absent) {
  const bool training = split == Split::kTrain;
  const std::string key = config.cite(training ? "DATASETS.TRAIN" : "DATASETS.TEST");
  std::vector<Dataset> datasets;
  for (const std::string& entry : training ? config.datasets.train : config.datasets.test) {
    const DatasetSource source = find_dataset(entry, key);
    if (if_absent == IfAbsent::kSkip && !is_present(source.file)) {
      log::warn("{} is not checked, as {} is not there.", source.name, source.file.string());
      continue;
    }
    datasets.push_back(open_dataset(source));
    if (config.model.masks) require_masks(datasets.back());
  }
  return datasets;
}

std::vector<Dataset> training_annotations_at_hand(const Config& config) {
  std::vector<fs::path> files;
  for (const std::string& entry : config.datasets.train) {
    try {
      files.push_back(find_dataset(entry, "DATASETS.TRAIN").file);
    } catch (const InputError&) {
      return {};
    }
    if (!is_present(files.back())) return {};
  }
  std::vector<Dataset> datasets;
  datasets.reserve(files.size());
  for (const fs::path& file : files) datasets.push_back(read_coco(file));
  return datasets;
}

}  // namespace goshawk
