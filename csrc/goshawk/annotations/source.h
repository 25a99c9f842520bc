#pragma once

#include "goshawk/annotations/dataset.h"

namespace goshawk {

/// Where one data set is: a COCO file, a list of label images, or one split of a VOC, YOLO or
/// Cityscapes folder.
struct DatasetSource {
  std::string name;
  std::string split;  // what its exporter calls it, such as "valid"; may be empty
  Format format = Format::kCoco;
  std::filesystem::path
      file;  // COCO: the JSON. VOC: the list of ids, or else the XML or its
             // folder. YOLO: what names the classes. Cityscapes: the split in gtFine
  std::filesystem::path image_folder;  // known only for catalog names and Cityscapes
  std::vector<std::filesystem::path>
      parts;  // VOC: the folder of XML files. YOLO: folders and lists of images
  bool has_instance_images = false;  // Cityscapes: and not polygon files
  size_t every = 1;                  // Cityscapes: only one image in so many is taken
};

/// The limit of a file that lists images.
constexpr uintmax_t kMaxListBytes = uintmax_t{1} << 30;

}  // namespace goshawk
