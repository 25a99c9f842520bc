#include "goshawk/data/augmentation.h"

#include <algorithm>
#include <cmath>

#include "goshawk/data/resize.h"

namespace goshawk {
namespace {

constexpr int kCropTries = 10;

cv::Rect random_crop(const Image& image, double least_share, Random random) {
  const auto span = [&](int side) {
    const int length =
        std::clamp(static_cast<int>(std::ceil(side * random.uniform(least_share, 1))), 1, side);
    return std::pair(static_cast<int>(random.below(side - length + 1)), length);
  };
  cv::Rect crop;
  for (int tries = 0; tries < kCropTries; ++tries) {
    std::tie(crop.x, crop.width) = span(image.width);
    std::tie(crop.y, crop.height) = span(image.height);
    if (std::ranges::any_of(
            image.objects, [&](const Object& object) { return is_trainable(object, image, crop); }))
      break;
  }
  return crop;
}

}  // namespace

View random_view(const Image& image, const InputOptions& options, const Random& random) {
  const cv::Rect crop = options.least_crop < 1
                            ? random_crop(image, options.least_crop, random.fork("crop"))
                            : cv::Rect();
  const int short_side =
      options.train_short_sides[random.fork("size").below(options.train_short_sides.size())];
  return {.size = resized_size(crop.empty() ? cv::Size(image.width, image.height) : crop.size(),
                               short_side, options.train_long_side),
          .mirrored = random.fork("mirror").chance(options.flip_probability),
          .crop = crop};
}

}  // namespace goshawk
