#include "goshawk/modeling/box_coder.h"

#include <cmath>

#include "goshawk/ops/geometry.h"

namespace goshawk {
namespace {

/// Boxes along the x (0) or y (1) axis.
struct Extent {
  Extent(const Tensor& boxes, int axis)
      : size(boxes.select(-1, axis + 2) - boxes.select(-1, axis) + ops::kPixel),
        centre(boxes.select(-1, axis) + 0.5 * size) {}

  Tensor size;
  Tensor centre;
};

}  // namespace

Tensor BoxCoder::encode(const Tensor& boxes, const Tensor& references) const {
  std::array<Tensor, 4> deltas;
  for (const int axis : {0, 1}) {
    const Extent box(boxes, axis);
    const Extent reference(references, axis);
    deltas[axis] = weights_[axis] * (box.centre - reference.centre) / reference.size;
    deltas[axis + 2] = weights_[axis + 2] * (box.size / reference.size).log();
  }
  return at::stack(deltas, -1);
}

Tensor BoxCoder::decode(const Tensor& deltas, const Tensor& references) const {
  const double largest_growth = std::log(1000. / 16);
  std::array<Tensor, 4> corners;
  for (const int axis : {0, 1}) {
    const Extent reference(references, axis);
    const Tensor centre =
        deltas.select(-1, axis) / weights_[axis] * reference.size + reference.centre;
    const Tensor growth =
        (deltas.select(-1, axis + 2) / weights_[axis + 2]).clamp_max(largest_growth);
    const Tensor half = 0.5 * growth.exp() * reference.size;
    corners[axis] = centre - half;
    corners[axis + 2] = centre + half - ops::kPixel;
  }
  return at::stack(corners, -1);
}

}  // namespace goshawk
