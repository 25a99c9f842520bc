#pragma once

// Winograd convolutions: 3×3 with a stride of 1 on the CPU, at a quarter of the multiplications.
// All tensors are float32 and channels last. Each call takes several batches, such as the levels of
// an FPN, so that small ones share the cost of the weight transform.

#include <vector>

#include "goshawk/ops/conv/convolution.h"

namespace goshawk::ops {

/// Unless it `is_training`, the transformed weight goes through the WeightCache.
std::vector<Tensor> winograd_convolve(at::TensorList inputs, const Weights& weights,
                                      const Epilogue& epilogue, bool is_training);

/// The gradient of a convolution's result.
struct OutputGradient {
  Tensor values;
  Tensor is_nonzero;  // [N, H, W] bool. Tiles that have only zeros cost nothing.
};

inline std::vector<Tensor> each(std::span<const OutputGradient> gradients,
                                Tensor OutputGradient::* part) {
  std::vector<Tensor> tensors;
  for (const OutputGradient& gradient : gradients) tensors.push_back(gradient.*part);
  return tensors;
}

std::vector<Tensor> winograd_input_gradients(std::span<const OutputGradient> gradients,
                                             const Weights& weights);

/// `scale` is that of the weights, or undefined.
Tensor winograd_weight_gradient(std::span<const OutputGradient> gradients, at::TensorList inputs,
                                const Tensor& scale);

}  // namespace goshawk::ops
