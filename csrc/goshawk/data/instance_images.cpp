#include "goshawk/data/instance_images.h"

#include <opencv2/core.hpp>

#include "goshawk/annotations/catalog.h"
#include "goshawk/annotations/cityscapes.h"
#include "goshawk/base/activity.h"
#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/parallel.h"
#include "goshawk/data/decode.h"

namespace goshawk {
namespace {

constexpr int kIdsOfClass = 1000;

/// For each value, where its mask changes, column by column.
std::map<int, std::vector<uint32_t>> toggles_by_value(const cv::Mat& ids) {
  const cv::Mat1i columns(cv::Mat(ids.t()));
  const std::span<const int> pixels(columns[0], columns.total());
  std::map<int, std::vector<uint32_t>> toggles;
  for (uint32_t first = 0, end = 0; first < pixels.size(); first = end) {
    while (end < pixels.size() && pixels[end] == pixels[first]) ++end;
    std::vector<uint32_t>& own = toggles[pixels[first]];
    own.push_back(first);
    if (end < pixels.size()) own.push_back(end);
  }
  return toggles;
}

void read_objects(Image& image, int classes) {
  const cv::Mat ids = decode_file(image.label_file);
  if (ids.type() != CV_16UC1 && ids.type() != CV_32SC1) {
    throw InputError(
        "{} is not a grey image of 16 bits, so it cannot hold instance ids.\nUse the file as Cityscapes gave it; an image editor loses them.",
        image.label_file);
  }
  image.width = ids.cols;
  image.height = ids.rows;
  for (const auto& [id, toggles] : toggles_by_value(ids)) {
    const bool crowd = id < kIdsOfClass;
    const int category = (crowd ? id : id / kIdsOfClass) - kFirstCityscapesId;
    if (id < 0 || category < 0 || category >= classes) continue;
    const Rle mask = rle_from_toggles(toggles, ids.rows, ids.cols);
    image.objects.push_back({.id = {std::to_string(id)},
                             .category = category,
                             .crowd = crowd,
                             .box = bounds_of(mask),
                             .segmentation = mask});
  }
}

}  // namespace

Dataset read_labels(const DatasetSource& source) {
  Dataset dataset = read_dataset(source);
  if (!source.has_instance_images) return dataset;
  log::info("Reading {} instance images of {}", dataset.images.size(), source.name);
  for_each_in_parallel(std::ssize(dataset.images), usable_cores(), [&](int64_t index) {
    read_objects(dataset.images[index], static_cast<int>(dataset.categories.size()));
    note_progress();
  });
  return dataset;
}

}  // namespace goshawk
