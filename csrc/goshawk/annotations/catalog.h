#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "goshawk/annotations/dataset.h"

namespace goshawk {

/// Where an entry of DATASETS.TRAIN or DATASETS.TEST is.
struct DatasetSource {
  std::string name;
  std::filesystem::path file;
  std::filesystem::path image_folder;  // known only for catalog names

  bool in_catalog() const { return !image_folder.empty(); }
};

/// Looks up a catalog name, whose files may not be there, or a path to an annotation file or its
/// folder. Throws InputError if `entry` is neither; `cited_key` opens the message.
DatasetSource find_dataset(const std::string& entry, const std::string& cited_key);

/// Reads the annotations and finds every image.
Dataset open_dataset(const DatasetSource& source);

}  // namespace goshawk
