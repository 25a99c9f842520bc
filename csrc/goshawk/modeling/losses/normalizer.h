#pragma once

#include "goshawk/structures/boxes.h"
#include "goshawk/structures/collective.h"

namespace goshawk {

/// What a loss is divided by: the true entries of `counted` over all ranks. It is at least 1, so a
/// mean over nothing is a zero that still has a gradient.
inline Tensor normalizer(const Tensor& counted, Collective& ranks) {
  return ranks.sum(counted.sum(at::kFloat)).clamp_min(1);
}

}  // namespace goshawk
