#pragma once

#include "goshawk/annotations/geometry/rle.h"
#include "goshawk/base/conventions.h"
#include "goshawk/ops/boxes/geometry.h"

namespace goshawk::ops {

/// Resizes a mask of side × side probabilities to `box` in an image, and keeps the pixels above one
/// half. The box is as `framework_corners` gives it. The mask is written straight as RLE, so the
/// cost depends on the size of the box and not of the image.
Rle paste_mask(const float* probabilities, int side, const Box& box, int height, int width,
               Conventions conventions = {});

/// The same for logits that cover `window` from edge to edge. It keeps the pixels above 0.
Rle paste_image_mask(const float* logits, int side, const Box& window, int height, int width);

}  // namespace goshawk::ops
