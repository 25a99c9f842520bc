#pragma once

#include "goshawk/modeling/assigner.h"
#include "goshawk/modeling/box_coder.h"

namespace goshawk {

/// The smooth L1 distance of `deltas` [N, S, 4] from those that would turn the assigned boxes into
/// their targets, summed over the positives. It is quadratic below `beta`.
Tensor box_regression_loss(const Tensor& deltas, const Assignment& assignment,
                           const BoxCoder& coder, double beta);

}  // namespace goshawk
