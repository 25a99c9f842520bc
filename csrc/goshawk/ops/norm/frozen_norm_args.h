#pragma once

// The arguments of the CUDA kernel that folds frozen batch norm. It includes no LibTorch.

#include "goshawk/ops/runtime/element.h"

namespace goshawk::ops {

struct FoldNormArgs {
  const float* weight;  // [channels, fan_in]
  // Of the norm, each [channels].
  const float* norm_weight;
  const float* norm_bias;
  const float* mean;
  const float* variance;
  void* folded;  // like `weight`
  float* scale;  // [channels]
  float* bias;   // [channels]
  int64_t channels;
  int64_t fan_in;
  float epsilon;
  Element element;  // of `folded`
};

}  // namespace goshawk::ops
