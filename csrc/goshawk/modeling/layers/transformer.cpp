#include "goshawk/modeling/layers/transformer.h"

#include <numbers>

#include "goshawk/ops/attention/attention.h"

namespace goshawk {

Attention::Attention(const Scopes& scopes, const AttentionSpec& spec)
    : query_(scopes.query, spec.width, spec.width, spec.init),
      key_(scopes.key, spec.width, spec.width, spec.init),
      value_(scopes.value, spec.width, spec.width, spec.init),
      output_(scopes.output, spec.width, spec.width, spec.output_init),
      heads_(spec.heads),
      precision_(spec.precision) {}

Attention::Attention(const Scope& scope, const AttentionSpec& spec)
    : Attention({.query = scope / "q_proj",
                 .key = scope / "k_proj",
                 .value = scope / "v_proj",
                 .output = scope / "out_proj"},
                spec) {}

Tensor Attention::operator()(const Tensor& queries, const Tensor& keys, const Tensor& values,
                             const Tensor& present) const {
  const auto by_head = [&](const Linear& layer, const Tensor& tokens) {
    return layer(tokens.to(precision_)).unflatten(2, {heads_, -1});
  };
  const Tensor query = by_head(query_, queries);
  const Tensor key = by_head(key_, keys);
  return output_(ops::attention(query, key, by_head(value_, values), present).flatten(2));
}

Mlp::Mlp(const Scope& scope, const std::vector<int64_t>& widths, Init last_init) {
  for (int64_t i = 1; i < std::ssize(widths); ++i) {
    layers_.emplace_back(scope / "layers" / (i - 1), widths[i - 1], widths[i],
                         i + 1 == std::ssize(widths) ? last_init : Init::uniform_fan_in(1));
  }
}

Tensor Mlp::operator()(Tensor tokens) const {
  for (const Linear& layer : layers_) tokens = layer(tokens, {.relu = &layer != &layers_.back()});
  return tokens;
}

Tensor sine_embedding(const Tensor& fractions, int64_t features) {
  const Tensor wavelengths =
      at::pow(10000, at::arange(0, features, 2, fractions.options()) / features);
  const Tensor angles = (fractions * (2 * std::numbers::pi)).unsqueeze(-1) / wavelengths;
  return at::stack({angles.sin(), angles.cos()}, -1).flatten(-3);
}

Tensor resize_map(const Tensor& map, int64_t height, int64_t width, Interpolation how) {
  // [to, from]: what becomes of each single cell.
  const auto weights = [&](int64_t from, int64_t to) {
    const Tensor cells = at::eye(from, map.options().dtype(at::kFloat)).view({1, 1, from, from});
    const Tensor resized =
        how == Interpolation::kBilinear
            ? at::upsample_bilinear2d(cells, {to, from}, /*align_corners=*/false)
            : at::_upsample_bicubic2d_aa(cells, {to, from}, /*align_corners=*/false);
    return resized.view({to, from}).to(map.scalar_type());
  };
  if (map.size(1) == height && map.size(2) == width) return map;
  const Tensor wide = weights(map.size(2), width).matmul(map);
  return weights(map.size(1), height).matmul(wide.flatten(2)).unflatten(2, {width, -1});
}

}  // namespace goshawk
