#pragma once

#include "goshawk/structures/boxes.h"

namespace goshawk::ops {

/// Scaled dot-product attention of `queries` [N, Q, heads, C] to `keys` and `values`
/// [N, S, heads, C]. If `present` [N, S] is defined, only those keys count, and each image must
/// have one. The result is shaped like the queries. A CPU never holds a whole matrix of weights,
/// and gives the same bits on any number of threads.
Tensor attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                 const Tensor& present = {});

/// The same in plain ATen: the oracle, and the path of every device but the CPU.
Tensor attention_plain(const Tensor& queries, const Tensor& keys, const Tensor& values,
                       const Tensor& present = {});

}  // namespace goshawk::ops
