#include "goshawk/data/read_labels.h"

#include <opencv2/core.hpp>

#include "goshawk/annotations/catalog.h"
#include "goshawk/annotations/cityscapes.h"
#include "goshawk/base/activity.h"
#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/parallel.h"
#include "goshawk/data/decode.h"
#include "goshawk/data/label_image.h"
#include "goshawk/data/label_map_scan.h"

namespace goshawk {
namespace {

constexpr int kIdsOfClass = 1000;

void read_objects(Image& image, int classes) {
  const cv::Mat ids = decode_file(image.label_file);
  if (ids.type() != CV_16UC1 && ids.type() != CV_32SC1) {
    throw InputError(
        "{} is not a grey image of 16 bits, so it cannot hold instance ids.\nUse the file as Cityscapes gave it; an image editor loses them.",
        image.label_file);
  }
  image.width = ids.cols;
  image.height = ids.rows;
  for (const auto& [id, mask] : masks_by_value(ids)) {
    const bool crowd = id < kIdsOfClass;
    const int category = (crowd ? id : id / kIdsOfClass) - kFirstCityscapesId;
    if (id < 0 || category < 0 || category >= classes) continue;

    image.objects.push_back({.id = {std::to_string(id)},
                             .category = category,
                             .crowd = crowd,
                             .box = bounds_of(mask),
                             .segmentation = mask});
  }
}

}  // namespace

Dataset read_labels(const DatasetSource& source, const DatasetOptions& options) {
  Dataset dataset = read_dataset(source);
  if (source.format == Format::kLabelMaps) scan_label_maps(dataset, options);
  if (!source.has_instance_images) return dataset;
  log::info("Reading {} instance images of {}", dataset.images.size(), source.name);
  for_each_in_parallel(std::ssize(dataset.images), usable_cores(), [&](int64_t index) {
    read_objects(dataset.images[index], static_cast<int>(dataset.categories.size()));
    note_progress();
  });
  return dataset;
}

Dataset read_categories(const DatasetSource& source, const DatasetOptions& options) {
  if (source.format != Format::kLabelMaps) return read_dataset(source);
  const std::optional<PixelClasses> classes = stated_pixel_classes(options, source.file);
  if (!classes) return read_labels(source, options);
  Dataset dataset{.name = source.name, .file = source.file, .format = source.format};
  set_regions(dataset, *classes, {});
  return dataset;
}

}  // namespace goshawk
