#pragma once

#include "goshawk/structures/boxes.h"

namespace goshawk::ops {

/// Pairs objects with queries, one to one, at the least total cost.
///
/// Each of `costs` is [..., N, G, Q], and image n has `counts[n]` of the G objects. Returns for
/// each
/// [..., N, Q] int64: the object of each query, or -1. Objects are left over only if there are more
/// than queries. A cost that is not finite is worse than any that is.
///
/// It runs on the host, and reads the device once for all of `costs`.
std::vector<Tensor> hungarian_match(at::TensorList costs, const Tensor& counts);

}  // namespace goshawk::ops
