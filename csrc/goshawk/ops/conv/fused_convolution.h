#pragma once

#include "goshawk/ops/conv/convolution.h"

namespace goshawk::ops {

/// A convolution with one group and no dilation, in float32 on the CPU. The scale, the bias and the
/// epilogue are fused into it. Only a 3×3 one with a stride of 1 may have several inputs.
std::vector<Tensor> fused_convolution(at::TensorList inputs, const Weights& weights, int64_t stride,
                                      const Epilogue& epilogue);

}  // namespace goshawk::ops
