#pragma once

// The arguments of the fused optimiser step. It includes no LibTorch.

#include <cstdint>

#include "goshawk/base/host_device.h"

namespace goshawk::ops {

/// What an optimiser's step does to every parameter.
struct StepRule {
  bool adam;               // AdamW, or else SGD
  float momentum;          // SGD's; the next five are AdamW's
  float one_minus_beta1;   // 1 - β₁
  float one_minus_beta2;   // 1 - β₂
  float bias_correction1;  // 1 - β₁ⁿ
  float bias_correction2;  // 1 - β₂ⁿ
  float epsilon;
  float loss_scale;  // by which the gradients are too large
  float max_norm;    // for gradient clipping, or 0 for none

  /// Unscales and clips gradients that have this norm once unscaled.
  GOSHAWK_HOST_DEVICE float gradient_factor(float norm) const {
    return (max_norm > 0 && norm > max_norm ? max_norm / norm : 1) / loss_scale;
  }
};

/// One step of up to kMaxTensors parameters. It fits in the 4 KB of a kernel's arguments.
struct StepArgs {
  static constexpr int kMaxTensors = 64;

  struct Tensor {
    float* value;
    const float* gradient;  // null for zeros
    float* first;           // SGD's momentum buffer, or AdamW's first moment
    float* second;          // AdamW's second moment
    int64_t size;
    float learning_rate;
    float decay;  // the weight decay
  };

  Tensor tensors[kMaxTensors];  // NOLINT(*-avoid-c-arrays): std::array has no device functions
  int count;
  const float* norm;  // the unscaled gradient norm; if it is not finite, the step is skipped
  StepRule rule;
};

void optimizer_step_cpu(const StepArgs& args);

/// Of `count` floats. It gives the same bits on any number of threads.
double sum_of_squares_cpu(const float* values, int64_t count);

}  // namespace goshawk::ops
