#pragma once

#include "goshawk/families/detr/options.h"
#include "goshawk/modeling/layers/transformer.h"

namespace goshawk {

/// Self-attention within each group of queries, deformable attention to the feature map, and a
/// feed-forward network.
class DeformableLayer {
 public:
  /// What stays the same from layer to layer.
  struct Context {
    Tensor map;         // [N, H, W, C]
    Tensor references;  // [N, Q, 4]: the box that each query looks into
    Tensor positions;   // [N, Q, C]: its embedding
    int64_t groups = 1;
  };

  DeformableLayer(const Scope& scope, const RfDetrOptions& options, at::ScalarType precision);

  Tensor operator()(Tensor queries, const Context& context) const;

 private:
  Tensor look(const Tensor& queries, const Context& context) const;

  int64_t heads_;
  int64_t points_;
  at::ScalarType precision_;
  Attention attention_;
  Linear offsets_;
  Linear weights_;
  Linear values_;
  Linear output_;
  Linear expand_;
  Linear contract_;
  std::array<LayerNorm, 3> norms_;
};

}  // namespace goshawk
