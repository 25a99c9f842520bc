#pragma once

#include "goshawk/modeling/model.h"
#include "goshawk/report/records.h"
#include "goshawk/solver/optimizer.h"

namespace goshawk {

/// Makes update number `iteration`: forward, backward and the optimiser's step. Returns the losses
/// over all ranks, their sum first. If that sum is not finite, the weights are left as they were.
std::vector<NamedValue> make_update(const Model& model, Optimizer& optimizer, Collective& ranks,
                                    const Batch& batch, double rate, int64_t iteration);

}  // namespace goshawk
