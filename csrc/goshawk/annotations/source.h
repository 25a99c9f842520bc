#pragma once

#include "goshawk/annotations/dataset.h"

namespace goshawk {

/// Where one data set is: an annotation file, a list of label images, or one split of an export.
struct DatasetSource {
  std::string name;
  std::string split;  // what its exporter calls it, such as "valid"; may be empty
  Format format = Format::kCoco;
  /// The annotation file. VOC: the list of ids, or else the XML or its folder. YOLO: what names the
  /// classes. Cityscapes: the split in gtFine. LabelMe: a JSON file or their folder.
  std::filesystem::path file;
  std::filesystem::path image_folder;  // known only for catalog names and Cityscapes
  /// VOC and LabelMe: the folder of label files. YOLO: folders, lists and images.
  std::vector<std::filesystem::path> parts;
  bool has_instance_images = false;  // Cityscapes: and not polygon files
  size_t every = 1;                  // Cityscapes: only one image in so many is taken
  std::string subset;                // CVAT: the only one that is read, if any
  std::filesystem::path archive;     // the zip that the files were unpacked from, if any
  Problems problems;                 // met in finding it
};

/// The limit of a file that lists images.
constexpr uintmax_t kMaxListBytes = uintmax_t{1} << 30;

}  // namespace goshawk
