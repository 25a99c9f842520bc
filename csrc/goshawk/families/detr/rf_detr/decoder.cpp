#include "goshawk/families/detr/rf_detr/decoder.h"

#include <numbers>
#include "goshawk/ops/attention/deformable_attention.h"

namespace goshawk {
namespace {

/// Each head starts to look in a direction of its own, and each point a step further along it.
Tensor initial_offsets(int64_t heads, int64_t points) {
  const Tensor angles =
      at::arange(heads, at::kFloat) * (2 * std::numbers::pi / static_cast<double>(heads));
  const Tensor directions = at::stack({angles.cos(), angles.sin()}, 1);
  const Tensor steps = directions / directions.abs().amax(1, /*keepdim=*/true);
  return (steps.unsqueeze(1) * at::arange(1, points + 1).unsqueeze(1)).flatten();
}

}  // namespace

DeformableLayer::DeformableLayer(const Scope& scope, const RfDetrOptions& options,
                                 at::ScalarType precision)
    : heads_(options.cross_heads),
      points_(options.points),
      precision_(precision),
      attention_(scope / "self_attn",
                 {.width = options.width, .heads = options.decoder_heads, .precision = precision}),
      offsets_(scope / "cross_attn" / "sampling_offsets", options.width, Init::constant(0),
               initial_offsets(heads_, points_)),
      weights_(scope / "cross_attn" / "attention_weights", options.width, heads_ * points_,
               Init::constant(0)),
      values_(scope / "cross_attn" / "value_proj", options.width, options.width,
              Init::uniform_fan_in()),
      output_(scope / "cross_attn" / "output_proj", options.width, options.width,
              Init::uniform_fan_in()),
      expand_(scope / "linear1", options.width, options.decoder_hidden,
              Init::xavier(options.width, options.decoder_hidden)),
      contract_(scope / "linear2", options.decoder_hidden, options.width,
                Init::xavier(options.decoder_hidden, options.width)),
      norms_{LayerNorm(scope / "norm1", options.width), LayerNorm(scope / "norm2", options.width),
             LayerNorm(scope / "norm3", options.width)} {}

Tensor DeformableLayer::look(const Tensor& queries, const Context& context) const {
  const auto of_reference = [&](int64_t first) {
    return context.references.narrow(2, first, 2).unflatten(2, {1, 1, 1, 2});
  };
  const Tensor offsets = offsets_(queries).unflatten(2, {heads_, 1, points_, 2});
  const Tensor locations = of_reference(0) + offsets * (of_reference(2) / (2 * points_));
  const Tensor weights = weights_(queries).unflatten(2, {heads_, 1, points_}).softmax(4);
  const Tensor values =
      values_(context.map.to(precision_)).flatten(1, 2).unflatten(2, {heads_, -1});
  const ops::LevelShape level = {context.map.size(1), context.map.size(2)};
  return output_(ops::deformable_attention(values, {&level, 1}, locations, weights));
}

Tensor DeformableLayer::operator()(Tensor queries, const Context& context) const {
  const auto by_group = [&](const Tensor& tokens) {
    return tokens.to(precision_).unflatten(1, {context.groups, -1}).flatten(0, 1);
  };
  const Tensor placed = by_group(queries + context.positions);
  queries = norms_[0](queries + attention_(placed, placed, by_group(queries)).view_as(queries));
  queries = norms_[1](queries + look(queries + context.positions, context));
  return norms_[2](queries + contract_(expand_(queries.to(precision_), {.relu = true})));
}

}  // namespace goshawk
