#include "goshawk/modeling/losses/box_regression.h"

namespace goshawk {

Tensor box_regression_loss(const Tensor& deltas, const Assignment& assignment,
                           const BoxCoder& coder, double beta) {
  const Tensor positive = assignment.sample.positive.unsqueeze(2);
  // Other boxes may have no extent, and so infinite deltas that no factor of 0 would remove.
  const Tensor wanted =
      coder.encode(assignment.targets, assignment.boxes).masked_fill_(~positive, 0);
  return (at::smooth_l1_loss(deltas, wanted, at::Reduction::None, beta) * positive).sum();
}

}  // namespace goshawk
