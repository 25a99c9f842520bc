#pragma once

#include "goshawk/families/detr/options.h"
#include "goshawk/modeling/layers/transformer.h"

namespace goshawk {

/// Drops features in training. Each call takes the next stream of the images' seeds.
class Dropout {
 public:
  explicit Dropout(Tensor seeds) : seeds_(std::move(seeds)) {}

  /// `tokens` is [N, T, C].
  Tensor operator()(const Tensor& tokens, double probability);

 private:
  Tensor seeds_;
  int64_t stream_ = 0;
};

/// Tokens with their position embeddings, which only queries and keys get.
struct Placed {
  Tensor tokens;     // [N, T, C]
  Tensor positions;  // [N, T, C] or [T, C]
  Tensor present;    // [N, T] bool; undefined if there can be no padding

  Tensor sum() const { return tokens + positions; }
};

/// A layer of the encoder or the decoder. Each residual branch is followed by a norm.
class DetrLayer {
 public:
  enum class Kind { kEncoder, kDecoder };

  DetrLayer(const Scope& scope, Kind kind, const DetrOptions& options, at::ScalarType precision);

  /// Only the decoder's reads `memory`.
  Tensor operator()(Placed own, const Placed& memory, Dropout& dropout) const;

 private:
  struct Branch {
    Attention attention;
    LayerNorm norm;
  };

  DetrOptions options_;
  at::ScalarType precision_;
  std::vector<Branch> attentions_;  // to its own tokens, and then to the memory
  Linear expand_;
  Linear contract_;
  LayerNorm norm_;
};

}  // namespace goshawk
