#pragma once

#include "goshawk/families/detr/detr/map_axis.h"
#include "goshawk/modeling/layers/transformer.h"

namespace goshawk {

/// A linear classifier of the backbone's features under a box. It starts at zero.
///
/// A trained DETR's decoder passes on little but what tells its old classes apart, and takes
/// thousands of steps to learn otherwise. The backbone's features suit new classes from the start.
class PooledClassifier {
 public:
  PooledClassifier(const Scope& scope, int64_t channels, int labels);

  /// [L, N, Q, labels]. `map` is [N, C, H, W], and `boxes` are those of QueryOutputs, which get no
  /// gradient.
  Tensor operator()(const Tensor& map, const MapAxis& rows, const MapAxis& columns,
                    const Tensor& boxes) const;

 private:
  LayerNorm norm_;
  Linear logits_;
};

}  // namespace goshawk
