#pragma once

#include "goshawk/structures/boxes.h"
#include "goshawk/structures/recording.h"

namespace goshawk::ops {

/// The `count` highest of each row of `scores` [N, M], in order, and their indices. A score that is
/// not finite counts as kAbsent. On a CPU, ties go to the lower index.
std::tuple<Tensor, Tensor> top_scores(const Tensor& scores, const SymInt& count);

}  // namespace goshawk::ops
