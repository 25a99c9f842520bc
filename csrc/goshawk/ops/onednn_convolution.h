#pragma once

#include "goshawk/ops/convolution.h"

namespace goshawk::ops {

/// Any convolution on the CPU. `filters` have no gain, and are in the input's precision.
Tensor onednn_convolution(const Tensor& input, const Filters& filters, const ConvOptions& options);

}  // namespace goshawk::ops
