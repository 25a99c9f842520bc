#pragma once

#include "goshawk/structures/boxes.h"

// Box geometry in ATen. `corners` is [..., 4].

namespace goshawk::ops {

/// [..., 2]: width and height.
Tensor box_sides(const Tensor& corners);

/// [...]: width times height, given `sides` [..., 2]. On a GPU, `prod` would be compiled at run
/// time.
Tensor areas_of(const Tensor& sides);

/// [..., A, B]: the IoU of each of `a` [..., A, 4] with each of `b` [..., B, 4].
Tensor box_iou(const Tensor& a, const Tensor& b);

/// How many objects to give `box_iou` against this many boxes, so that its result stays small.
int64_t objects_at_once(int64_t boxes);

/// `corners` [N, ..., 4] moved inside images of `sizes` [N, 2].
Tensor clip_boxes(const Tensor& corners, const Tensor& sizes);

/// [N, S, 4]: of each image's `corners` [N or 1, K, 4], those at `indices` [N, S].
Tensor gather_boxes(const Tensor& corners, const Tensor& indices);

}  // namespace goshawk::ops
