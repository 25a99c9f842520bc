#pragma once

#include "goshawk/modeling/layers/layers.h"

namespace goshawk {

// Tokens are [..., C]. They stay float32 between these layers, since a sum of many residuals would
// lose too much otherwise. A layer that is given a `precision` multiplies in that.

class LayerNorm {
 public:
  LayerNorm(const Scope& scope, int64_t channels, double epsilon = 1e-5)
      : weight_(scope.norm_scale(channels)), bias_(scope.bias(channels)), epsilon_(epsilon) {}

  Tensor operator()(const Tensor& tokens) const {
    return at::layer_norm(widened(tokens), weight_.sizes(), weight_, bias_, epsilon_);
  }

 private:
  Tensor weight_;
  Tensor bias_;
  double epsilon_;
};

struct AttentionSpec {
  int64_t width = 0;
  int64_t heads = 1;
  at::ScalarType precision = at::kFloat;
  Init init = Init::uniform_fan_in(1.5);  // Xavier's, for the first three layers as one
  Init output_init = Init::uniform_fan_in();
};

/// Multi-head attention.
class Attention {
 public:
  struct Scopes {
    Scope query;
    Scope key;
    Scope value;
    Scope output;
  };

  Attention(const Scopes& scopes, const AttentionSpec& spec);
  /// Its layers are named q_proj, k_proj, v_proj and out_proj.
  Attention(const Scope& scope, const AttentionSpec& spec);

  /// `queries` [N, Q, C] attend to `keys` and `values` [N, S, C]; if `present` [N, S] is defined,
  /// only to those that are no padding.
  Tensor operator()(const Tensor& queries, const Tensor& keys, const Tensor& values,
                    const Tensor& present = {}) const;

 private:
  Linear query_;
  Linear key_;
  Linear value_;
  Linear output_;
  int64_t heads_;
  at::ScalarType precision_;
};

/// Fully connected layers with ReLUs between them, named layers.0, layers.1 and so on.
class Mlp {
 public:
  /// `widths` starts with the input's.
  Mlp(const Scope& scope, const std::vector<int64_t>& widths,
      Init last_init = Init::uniform_fan_in(1));

  Tensor operator()(Tensor tokens) const;

 private:
  std::vector<Linear> layers_;
};

/// [..., K · features]: for each of `fractions` [..., K], sines and cosines in turn, with
/// wavelengths from 1 to 10,000.
Tensor sine_embedding(const Tensor& fractions, int64_t features);

enum class Interpolation { kBilinear, kAntialiasedBicubic };

/// Resizes `map` [N, H, W, C] as PyTorch's `interpolate` does. It takes two matrix products, whose
/// gradients are deterministic on a GPU too.
Tensor resize_map(const Tensor& map, int64_t height, int64_t width, Interpolation how);

}  // namespace goshawk
