#pragma once

#include "goshawk/structures/boxes.h"

namespace goshawk::ops {

struct ConvOptions {
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t groups = 1;
};

/// Convolves `input` [N, C, H, W] with square filters of odd side, padded so that a stride of 1
/// keeps the size. `bias` may be undefined. Fastest when input and filters are channels last.
Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias,
              const ConvOptions& options);

/// The same in plain ATen: the oracle, and the path of every device but the CPU.
Tensor conv2d_plain(const Tensor& input, const Tensor& weight, const Tensor& bias,
                    const ConvOptions& options);

}  // namespace goshawk::ops
