#pragma once

#include "goshawk/structures/boxes.h"

namespace goshawk::ops {

// The two halves of batch norm in training mode, on `features` [N, C, H, W]. On a CPU, each forward
// or backward pass reads the features once, and gives the same bits on any number of threads.

/// [2, C] float64: each channel's sum, and its sum of squares.
Tensor channel_sums(const Tensor& features);

/// `features` times `scale` [C] plus `shift` [C], followed by a ReLU if `relu` is set.
Tensor scale_channels(const Tensor& features, const Tensor& scale, const Tensor& shift, bool relu);

/// The same in plain ATen: the oracles, and the path of every device but the CPU.
Tensor channel_sums_plain(const Tensor& features);
Tensor scale_channels_plain(const Tensor& features, const Tensor& scale, const Tensor& shift,
                            bool relu);

}  // namespace goshawk::ops
