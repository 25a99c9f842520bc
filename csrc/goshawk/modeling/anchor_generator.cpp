#include "goshawk/modeling/anchor_generator.h"

#include <cmath>

#include "goshawk/base/error.h"
#include "goshawk/ops/geometry.h"

namespace goshawk {
namespace {

/// Each shape is first made at the size of one cell, in whole pixels, and then scaled.
Tensor anchors_of_first_cell(double stride, const std::vector<double>& sizes,
                             const std::vector<double>& ratios) {
  const double centre = (stride - ops::kPixel) / 2;
  std::vector<double> corners;
  for (const double ratio : ratios) {
    const double width = std::nearbyint(std::sqrt(stride * stride / ratio));  // half to even
    const double height = std::nearbyint(width * ratio);
    if (width == 0 || height == 0) {
      throw InputError(
          "the anchors' aspect ratio {} rounds to nothing at a stride of {}.\nBring ASPECT_RATIOS nearer to 1.",
          ratio, stride);
    }
    for (const double size : sizes) {
      const double reach_x = (width * (size / stride) - ops::kPixel) / 2;
      const double reach_y = (height * (size / stride) - ops::kPixel) / 2;
      corners.insert(corners.end(),
                     {centre - reach_x, centre - reach_y, centre + reach_x, centre + reach_y});
    }
  }
  return at::tensor(corners, at::kDouble).to(at::kFloat).view({-1, 4});
}

}  // namespace

AnchorGenerator::AnchorGenerator(const Scope& scope, const AnchorOptions& options)
    : strides_(options.strides) {
  for (size_t level = 0; level < strides_.size(); ++level) {
    cell_anchors_.push_back(
        (scope / "cell_anchors")
            .derived(std::to_string(level),
                     anchors_of_first_cell(strides_[level], options.sizes[level],
                                           options.aspect_ratios)));
  }
}

std::vector<Tensor> AnchorGenerator::operator()(at::TensorList features) const {
  std::vector<Tensor> anchors;
  for (size_t level = 0; level < features.size(); ++level) {
    const Tensor& cell = cell_anchors_[level];
    const int64_t height = features[level].size(2);
    const int64_t width = features[level].size(3);
    const Tensor x = at::arange(width, cell.options()).expand({height, width});
    const Tensor y = at::arange(height, cell.options()).unsqueeze(1).expand({height, width});
    const Tensor shifts = at::stack({x, y, x, y}, 2).view({-1, 1, 4}) * strides_[level];
    anchors.push_back((shifts + cell).view({-1, 4}));
  }
  return anchors;
}

}  // namespace goshawk
