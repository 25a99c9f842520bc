#pragma once

#include <span>

#include "goshawk/ops/gemm/gemm.h"

namespace goshawk::ops {

constexpr int64_t kTileRows = 6;  // of the accumulators, which are held in registers

/// Rows of floats that will be needed soon.
struct Region {
  const float* data = nullptr;
  int64_t stride = 0;
  int64_t rows = 0;
  int64_t columns = 0;
};

/// A GEMM that fits in the cache. `right` must be packed: not transposed or scaled, and with rows
/// that can be read in whole vectors. Meanwhile, `ahead` is prefetched at an even pace.
void gemm_block(const GemmArgs& block, std::span<const Region> ahead);

}  // namespace goshawk::ops
