#pragma once

#include "goshawk/annotations/rle.h"
#include "goshawk/ops/geometry.h"

namespace goshawk::ops {

/// Stretches `probabilities` [side, side] over `box` in an image of the given size, and keeps what
/// is above one half. It goes straight to runs, so the cost follows the box and not the image.
Rle paste_mask(const float* probabilities, int side, const Box& box, int height, int width);

}  // namespace goshawk::ops
