#pragma once

#include <map>

#include "goshawk/annotations/discovery/file_names.h"
#include "goshawk/annotations/problems.h"

namespace goshawk {

/// The folder with its last part named "images", or else "JPEGImages", changed to "labels". Empty
/// if it has none.
fs::path labels_folder_for(const fs::path& images);

/// Finds the label file of each image of a YOLO data set.
class YoloLabelFinder {
 public:
  explicit YoloLabelFinder(Problems& problems) : problems_(&problems) {}

  /// Empty if it has none. Throws InputError if that cannot be told, or it could be either of two.
  fs::path find(const fs::path& image);

 private:
  using Renamed = std::multimap<std::string, fs::path>;

  const Renamed& renamed_labels_for(const fs::path& images);

  Problems* problems_;
  FileFinder finder_;
  std::map<fs::path, Renamed> renamed_;  // by the folder of images
};

}  // namespace goshawk
