#pragma once

#include "goshawk/ops/conv/convolution.h"

namespace goshawk::ops {

/// Batch norm on fixed statistics, each [C]. It is never run as a layer: its convolution folds it
/// into the weight, which saves a pass over the features in each direction.
struct FrozenNorm {
  Tensor weight;
  Tensor bias;
  Tensor mean;
  Tensor variance;
  double epsilon = 0;
};

/// The weights that do the work of `weight` [C, in, side, side] and then `norm` on `input`. On an
/// accelerator, one launch also scales the weight and casts it to the input's precision.
Weights fold_norm(const Tensor& weight, const FrozenNorm& norm, const Tensor& input);

}  // namespace goshawk::ops
