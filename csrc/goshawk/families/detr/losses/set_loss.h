#pragma once

#include <span>
#include "goshawk/families/detr/options.h"
#include "goshawk/families/detr/query_outputs.h"
#include "goshawk/modeling/model.h"

namespace goshawk {

/// The set prediction loss of Carion et al.'s DETR (2020). In each layer, and within each of the
/// `groups` of queries, every object is matched to one query. The other queries learn the
/// background, unless they lie in an ignored object.
///
/// The last layer of the first of `outputs` has its losses by name. The sum of all others is
/// `loss_aux`.
Losses set_losses(std::span<const QueryOutputs> outputs, int64_t groups, const Batch& batch,
                  Collective& ranks, const SetLossOptions& options);

}  // namespace goshawk
