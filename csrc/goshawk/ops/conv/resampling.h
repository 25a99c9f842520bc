#pragma once

#include "goshawk/structures/boxes.h"

namespace goshawk::ops {

/// A ResNet's: a ReLU, and the maximum of each 3×3 window at a stride of 2.
Tensor relu_and_max_pool(const Tensor& features);

/// An FPN's: each pixel becomes 2×2.
Tensor upsample_twice(const Tensor& features);

}  // namespace goshawk::ops
