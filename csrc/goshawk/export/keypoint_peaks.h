#pragma once

#include "goshawk/structures/boxes.h"

namespace goshawk {

/// [R, J, 3]: each keypoint's x, y and score, as tasks/detection/results.cpp finds them in
/// `heat_maps` [R, J, M, M] that lie over `edges` [R, 4]. No box's side is above `longest`.
///
/// That code enlarges a heat map to its box, which would be a loop over shapes in a graph. Here
/// the pixels are searched on a grid of fixed size, and then all around its best few.
Tensor keypoint_peaks(const Tensor& heat_maps, const Tensor& edges, int64_t longest);

}  // namespace goshawk
