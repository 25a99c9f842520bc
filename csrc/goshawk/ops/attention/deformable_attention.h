#pragma once

#include <array>
#include <span>
#include "goshawk/structures/boxes.h"

namespace goshawk::ops {

/// The height and the width of a feature map.
using LevelShape = std::array<int64_t, 2>;

/// Multi-scale deformable attention, from Zhu et al.'s Deformable DETR (2020).
///
/// `values` [N, S, heads, C] holds the cells of the `levels`, row by row. Each head of each query
/// reads them bilinearly at its `locations` [N, Q, heads, levels, points, 2], with zeros outside,
/// and sums them by `weights` [N, Q, heads, levels, points]. A location is an x and a y, from 0 to
/// 1 between a level's outer edges. Returns [N, Q, heads · C] in the precision of the values. Any
/// locations are safe: one that is NaN reads 0.
Tensor deformable_attention(const Tensor& values, std::span<const LevelShape> levels,
                            const Tensor& locations, const Tensor& weights);

/// The same in plain ATen: the oracle, and the path of devices that have no kernel. A GPU takes it
/// too if LibTorch is set to deterministic algorithms.
Tensor deformable_attention_plain(const Tensor& values, std::span<const LevelShape> levels,
                                  const Tensor& locations, const Tensor& weights);

}  // namespace goshawk::ops
