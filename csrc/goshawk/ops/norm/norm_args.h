#pragma once

// The arguments of the CUDA kernels of batch norm and GroupNorm. It includes no LibTorch.

#include "goshawk/ops/runtime/columns.h"

namespace goshawk::ops {

/// One pass of a norm, which takes three steps. A set is all images for batch norm, and one image
/// for GroupNorm. The statistics are those of `group` neighbouring channels of a set.
struct NormArgs {
  enum class Step : uint8_t {
    kSum,      // of each strip, into `partial_sums`
    kCombine,  // `sums` into `statistics`, or backward into `corrections`
    kApply,    // writes `output`
  };

  /// The rows of the sums. Forward they are of 1, x and x². Backward they are of 1, g and g·x̂, for
  /// the gradient g before the ReLU and the normalised input x̂.
  static constexpr int kSums = 3;
  /// Above 0 even for a dead channel, since weights with a variance of 0 are refused.
  static constexpr double kLeastVariance = 1e-30;
  /// The rows of `statistics`.
  enum Statistic : uint8_t { kCount, kMean, kUnbiasedVariance, kInverseDeviation, kStatistics };

  Step step;
  Columns columns;
  int group;
  float epsilon;
  bool relu;
  bool backward;
  const void* input;
  const void* gradient;  // of the result; null in the forward pass
  void* output;          // the result, or the input's gradient
  const float* weight;   // [channels]
  const float* bias;     // [channels]
  double* partial_sums;  // [sets, strips, kSums, channels]
  const double* sums;    // [sets, kSums, channels], over all strips and ranks
  float* statistics;     // [sets, kStatistics, channels]
  float* corrections;    // [sets, 2, channels]: the group's means of weight·g and weight·g·x̂
};

}  // namespace goshawk::ops
