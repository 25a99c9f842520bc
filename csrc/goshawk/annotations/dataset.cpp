#include "goshawk/annotations/dataset.h"

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

constexpr int64_t kMaxPixels = int64_t{1} << 30;

}  // namespace

std::string Id::json() const {
  return quoted ? json_string(text) : text;
}

Rle mask_of(const Object& object, const Image& image) {
  if (const auto* mask = std::get_if<Rle>(&object.segmentation)) return *mask;
  if (const auto* polygons = std::get_if<Polygons>(&object.segmentation)) {
    return rasterize(*polygons, image.height, image.width);
  }
  return rle_from_toggles({}, image.height, image.width);
}

void require_size(const Dataset& dataset, const Image& image) {
  if (image.width > 0 && image.height > 0 && int64_t{image.width} * image.height <= kMaxPixels)
    return;
  throw InputError(
      "{}: image {} ({}) has the size {}×{}.\nGive it its \"width\" and \"height\"; the limit is 2^30 pixels.",
      dataset.file.string(), image.id.json(), image.file, image.width, image.height);
}

void require_masks(const Dataset& dataset) {
  int64_t objects = 0;
  int64_t without_mask = 0;
  for (const Image& image : dataset.images) {
    require_size(dataset, image);
    for (const Object& object : image.objects) {
      ++objects;
      if (std::holds_alternative<std::monostate>(object.segmentation)) ++without_mask;
      const auto* mask = std::get_if<Rle>(&object.segmentation);
      if (mask == nullptr || (mask->height == image.height && mask->width == image.width)) continue;
      throw InputError(
          "{}: the mask of annotation {} is {} high and {} wide, but {} is {} high and {} wide.\nA mask's \"size\" is its image's [height, width].",
          dataset.file.string(), object.id.json(), mask->height, mask->width, image.file,
          image.height, image.width);
    }
  }
  if (without_mask == 0) return;
  if (without_mask == objects) {
    throw InputError(
        "{}: masks are needed, but none of its {} annotations has a segmentation.\nFor boxes alone, use a Faster R-CNN recipe or MODEL.MASK_ON False.",
        dataset.file.string(), objects);
  }
  log::warn("{}: {} of {} annotations have no mask. Their boxes are used.", dataset.file.string(),
            without_mask, objects);
}

}  // namespace goshawk
