#include "goshawk/modeling/anchor_generator.h"

#include <algorithm>
#include <cmath>

#include "goshawk/base/error.h"
#include "goshawk/ops/boxes/anchors.h"
#include "goshawk/ops/boxes/geometry.h"

namespace goshawk {
namespace {

/// maskrcnn-benchmark makes each shape at the size of one cell, in whole pixels, and then scales
/// it.
std::vector<double> centred_in_cell(double stride, const std::vector<double>& sizes,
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
  return corners;
}

/// The others centre them on the cell's corner. torchvision rounds them, and goes by ratio first.
std::vector<double> centred_on_corner(const std::vector<double>& sizes,
                                      const std::vector<double>& ratios, bool as_torchvision) {
  std::vector<double> corners;
  for (size_t i = 0; i < sizes.size() * ratios.size(); ++i) {
    const double size = sizes[as_torchvision ? i % sizes.size() : i / ratios.size()];
    const double root = std::sqrt(ratios[as_torchvision ? i / sizes.size() : i % ratios.size()]);
    const auto reach = [&](double side) {
      return as_torchvision ? std::max(std::nearbyint(side / 2), 1.0) : side / 2;
    };
    const double x = reach(size / root);
    const double y = reach(size * root);
    corners.insert(corners.end(), {-x, -y, x - ops::kPixel, y - ops::kPixel});
  }
  return corners;
}

Tensor anchors_of_first_cell(const AnchorOptions& options, size_t level) {
  const std::vector<double> corners =
      options.conventions == Conventions::kMaskRcnnBenchmark
          ? centred_in_cell(options.strides[level], options.sizes[level], options.aspect_ratios)
          : centred_on_corner(options.sizes[level], options.aspect_ratios,
                              options.conventions == Conventions::kTorchvision);
  const double shift = options.offset * options.strides[level];
  return (at::tensor(corners, at::kDouble) + shift).to(at::kFloat).view({-1, 4});
}

}  // namespace

AnchorGenerator::AnchorGenerator(const Scope& scope, const AnchorOptions& options)
    : strides_(options.strides), conventions_(options.conventions) {
  for (size_t level = 0; level < strides_.size(); ++level) {
    cell_anchors_.push_back(
        (scope / "cell_anchors")
            .derived(std::to_string(level), anchors_of_first_cell(options, level)));
  }
}

std::vector<Tensor> AnchorGenerator::operator()(at::TensorList features) const {
  std::vector<ops::AnchorGrid> grids(features.size());
  for (size_t level = 0; level < features.size(); ++level) {
    const auto cells = [&](int axis) { return length_of(features[level], axis); };
    // torchvision divides the padded image by the cells, and so falls short on the top levels.
    const auto stride = [&](int axis) -> SymInt {
      return conventions_ == Conventions::kTorchvision
                 ? length_of(features.front(), axis) * strides_.front() / cells(axis)
                 : SymInt(strides_[level]);
    };
    grids[level] = {.cell = cell_anchors_[level],
                    .height = cells(2),
                    .width = cells(3),
                    .stride_y = stride(2),
                    .stride_x = stride(3)};
  }
  return ops::lay_anchors(grids);
}

}  // namespace goshawk
