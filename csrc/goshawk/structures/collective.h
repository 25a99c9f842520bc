#pragma once

#include <ATen/ATen.h>

namespace goshawk {

/// Sums over the ranks of a run. Every rank must make the same calls in the same order.
///
/// A loss divides its own rank's sum by a count summed through here. The ranks' losses, and their
/// gradients, then add up to those of one rank that holds the whole batch.
class Collective {
 public:
  virtual ~Collective() = default;

  /// The element-wise sum of `local` over all ranks. Carries no gradient.
  virtual at::Tensor sum(const at::Tensor& local) = 0;
};

/// The Collective of a run with one rank.
class SingleRank final : public Collective {
 public:
  at::Tensor sum(const at::Tensor& local) override { return local.detach(); }
};

}  // namespace goshawk
