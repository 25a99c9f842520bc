#include "goshawk/ops/boxes.h"

#include <ATen/Parallel.h>

#include <algorithm>

#include "goshawk/ops/geometry.h"

namespace goshawk::ops {

Tensor box_sides(const Tensor& corners) {
  return corners.narrow(-1, 2, 2) - corners.narrow(-1, 0, 2) + kPixel;
}

Tensor areas_of(const Tensor& sides) {
  return sides.select(-1, 0) * sides.select(-1, 1);
}

Tensor box_iou(const Tensor& a, const Tensor& b) {
  const auto overlap_along = [&](int axis) {
    const Tensor first =
        at::maximum(a.select(-1, axis).unsqueeze(-1), b.select(-1, axis).unsqueeze(-2));
    const Tensor last =
        at::minimum(a.select(-1, axis + 2).unsqueeze(-1), b.select(-1, axis + 2).unsqueeze(-2));
    return (last - first + kPixel).clamp_min(0);
  };
  const Tensor overlap = overlap_along(0) * overlap_along(1);
  return overlap /
         (areas_of(box_sides(a)).unsqueeze(-1) + areas_of(box_sides(b)).unsqueeze(-2) - overlap);
}

int64_t objects_at_once(int64_t boxes) {
  constexpr int64_t kPairs = int64_t{1} << 22;
  return at::divup(kPairs, std::max<int64_t>(boxes, 1));
}

Tensor clip_boxes(const Tensor& corners, const Tensor& sizes) {
  Tensor last = sizes.repeat({1, 2}) - kPixel;
  while (last.dim() < corners.dim()) last = last.unsqueeze(1);
  return at::minimum(corners.clamp_min(0), last);
}

Tensor gather_boxes(const Tensor& corners, const Tensor& indices) {
  return corners.expand({indices.size(0), -1, -1})
      .gather(1, indices.unsqueeze(2).expand({-1, -1, 4}));
}

}  // namespace goshawk::ops
