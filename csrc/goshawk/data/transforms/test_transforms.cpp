#include "goshawk/data/transforms/test_transforms.h"

#include "goshawk/data/loading/collate.h"
#include "goshawk/data/transforms/resize.h"
#include "goshawk/ops/boxes/geometry.h"

namespace goshawk {
namespace {

/// torchvision resizes in floats.
cv::Mat shown(const cv::Mat& image, const ImageTransform& transform) {
  if (transform.conventions != Conventions::kTorchvision) return transform_pixels(image, transform);
  return transform_pixels(cv::Mat3f(image), transform);
}

/// Bilinear, with the corner pixels kept in the corners and no antialiasing, as FreeAnchor has it.
cv::Mat stretched(const cv::Mat3f& pixels, cv::Size size) {
  const auto tap = [](int index, int from, int to) {
    const float step = static_cast<float>(from - 1) / static_cast<float>(std::max(to - 1, 1));
    return ops::Tap::around(static_cast<float>(index) * step, from);
  };
  cv::Mat3f result(size);
  for (int row = 0; row < size.height; ++row) {
    const ops::Tap y = tap(row, pixels.rows, size.height);
    const cv::Mat3f line = pixels.row(y.low) * y.low_weight + pixels.row(y.high) * y.high_weight;
    for (int column = 0; column < size.width; ++column) {
      const ops::Tap x = tap(column, pixels.cols, size.width);
      result(row, column) = line(x.low) * x.low_weight + line(x.high) * x.high_weight;
    }
  }
  return result;
}

}  // namespace

ImageTransform TestTransforms::resized(cv::Size size, int short_side, int long_side) const {
  ImageTransform transform{.size = {short_side, short_side}, .conventions = options_.conventions};
  if (options_.resize_rule == "transformers") {
    transform.size = resized_size_of_transformers(size, short_side, long_side);
  } else if (!options_.is_square()) {
    transform.size = resized_size(size, short_side, long_side, options_.conventions);
  }
  return transform;
}

ImageTransform TestTransforms::usual(cv::Size size) const {
  if (!resizes_) return {.size = size};
  return resized(size, options_.test_short_side, options_.test_long_side);
}

cv::Size TestTransforms::stretched_size(cv::Size size, const std::vector<double>& sides) const {
  return resized(usual(size).size, static_cast<int>(sides[0]), static_cast<int>(sides[1])).size;
}

ImageTransform TestTransforms::main(cv::Size size) const {
  const TestAugmentationOptions& more = options_.test_augmentation;
  ImageTransform transform = usual(size);
  if (more.multi_scale) transform.size = stretched_size(size, more.sizes.back());
  return transform;
}

cv::Mat TestTransforms::pixels(const cv::Mat& image) const {
  const cv::Mat plain = shown(image, usual(image.size()));
  return options_.test_augmentation.multi_scale ? stretched(plain, main(image.size()).size) : plain;
}

cv::Size TestTransforms::canvas_of(cv::Size size) const {
  return padded_size(main(size).size, size_divisibility_);
}

Batch TestTransforms::batch_of(std::vector<Example> examples) const {
  const cv::Size canvas = padded_size(examples.front().pixels.size(), size_divisibility_);
  return collate(std::move(examples), canvas, options_.pixels);
}

std::vector<AugmentedBatch> TestTransforms::augmented(const cv::Mat& image) const {
  const TestAugmentationOptions& more = options_.test_augmentation;
  std::vector<AugmentedBatch> all;
  if (more.multi_scale) {
    const cv::Mat3f plain = shown(image, usual(image.size()));
    for (const std::vector<double>& sides : std::span(more.sizes).first(more.sizes.size() - 1))
      all.push_back(
          {batch_of({{.pixels = stretched(plain, stretched_size(image.size(), sides))}})});
  }
  if (!more.enabled) return all;
  const auto add = [&](ImageTransform transform, bool mirrored) {
    transform.mirrored = mirrored;
    all.push_back({.batch = batch_of({{.pixels = shown(image, transform)}}), .mirrored = mirrored});
  };
  if (more.mirrors) add(usual(image.size()), /*mirrored=*/true);
  for (const int short_side : more.short_sides) {
    const ImageTransform transform = resized(image.size(), short_side, more.long_side);
    add(transform, /*mirrored=*/false);
    if (more.mirrors_each_size) add(transform, /*mirrored=*/true);
  }
  return all;
}

}  // namespace goshawk
