#pragma once

#include "goshawk/structures/boxes.h"
#include "goshawk/structures/collective.h"

namespace goshawk::ops {

// Norms on an accelerator. Each pass over `features` [N, C, H, W] takes four launches, and keeps
// their precision. The result is channels last, and a NaN stays.

struct NormWeights {
  Tensor weight;  // [C]
  Tensor bias;    // [C]
  double epsilon = 0;
};

struct BatchNormResult {
  Tensor output;
  // Each [C], with no gradient.
  Tensor count;  // of the pixels
  Tensor mean;
  Tensor unbiased_variance;
};

/// With the statistics of the batch of all `ranks`, which must outlive the backward pass.
BatchNormResult fused_batch_norm(const Tensor& features, const NormWeights& weights, bool relu,
                                 Collective& ranks);

Tensor fused_group_norm(const Tensor& features, int64_t groups, const NormWeights& weights,
                        bool relu);

}  // namespace goshawk::ops
