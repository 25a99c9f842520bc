#include "goshawk/ops/boxes/boxes.h"

#include <ATen/Parallel.h>

#include <algorithm>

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

Tensor clip_boxes(const Tensor& corners, const Tensor& sizes, Conventions conventions) {
  const float edge = far_edge(conventions);
  Tensor last = sizes - kPixel;
  while (last.dim() < corners.dim()) last = last.unsqueeze(1);
  return at::cat({at::minimum(corners.narrow(-1, 0, 2).clamp_min(0), last + edge),
                  at::minimum(corners.narrow(-1, 2, 2).clamp_min(-edge), last)},
                 -1);
}

Tensor has_sides_of(const Tensor& corners, double least) {
  return (box_sides(corners) >= std::max(least, kEmptySide)).all(-1);
}

Tensor framework_corners(const Tensor& corners, Conventions conventions) {
  const float edge = far_edge(conventions);
  if (edge == 0) return corners;
  return at::cat({corners.narrow(-1, 0, 2), corners.narrow(-1, 2, 2) + edge}, -1);
}

Tensor gather_boxes(const Tensor& corners, const Tensor& indices) {
  return corners.expand_symint({length_of(indices, 0), -1, -1})
      .gather(1, indices.unsqueeze(2).expand({-1, -1, 4}));
}

BoxPairs box_pairs(const Tensor& candidates, const Tensor& objects) {
  return {.candidates = candidates.const_data_ptr<float>(),
          .objects = objects.const_data_ptr<float>(),
          .images = objects.size(0),
          .count = candidates.size(1),
          .slots = objects.size(1),
          .shared = candidates.size(0) == 1};
}

}  // namespace goshawk::ops
