#pragma once

// Convolutions as GEMMs of pixels by weights, in float32 and channels last on the CPU. Unless the
// kernel and the stride are 1, each pixel's patch is first unfolded into a row (im2col).

#include "goshawk/ops/conv/convolution.h"

namespace goshawk::ops {

Tensor gemm_convolve(const Tensor& input, const Weights& weights, int64_t stride,
                     const Epilogue& epilogue);

/// `input_sizes` are those of the convolution's input.
Tensor gemm_input_gradient(const Tensor& gradient, const Weights& weights, int64_t stride,
                           at::IntArrayRef input_sizes);

Tensor gemm_weight_gradient(const Tensor& gradient, const Tensor& input, const Weights& weights,
                            int64_t stride);

}  // namespace goshawk::ops
