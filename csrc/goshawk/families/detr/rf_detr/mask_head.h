#pragma once

#include "goshawk/families/detr/query_outputs.h"
#include "goshawk/modeling/layers/transformer.h"

namespace goshawk {

/// Enlarges the feature map, and refines it with one block for each layer of the decoder.
class QueryMaskHead {
 public:
  QueryMaskHead(const Scope& scope, int64_t width, int64_t blocks, at::ScalarType precision);

  /// `map` [N, H, W, C] with sides of `side`, before any block.
  Tensor enlarged(const Tensor& map, int64_t side) const;
  Tensor refined(const Tensor& pixels, size_t block) const;
  MaskVectors vectors(const Tensor& pixels, const Tensor& queries) const;

 private:
  struct Block {
    Conv depthwise;
    LayerNorm norm;
    Linear pointwise;
  };

  at::ScalarType precision_;
  std::vector<Block> blocks_;
  Conv pixel_projection_;
  LayerNorm query_norm_;
  Linear expand_;
  Linear contract_;
  Linear query_projection_;
  Tensor bias_;
};

}  // namespace goshawk
