#pragma once

#include "goshawk/structures/boxes.h"
#include "goshawk/structures/recording.h"

namespace goshawk::ops {

/// Whether the CPU's float32 kernels can take it.
inline bool is_cpu_float(const Tensor& tensor) {
  return tensor.is_cpu() && tensor.scalar_type() == at::kFloat && tensor.numel() > 0 &&
         !is_recording();
}

/// Null for an undefined tensor.
inline const float* floats_of(const Tensor& tensor) {
  return tensor.defined() ? tensor.const_data_ptr<float>() : nullptr;
}

}  // namespace goshawk::ops
