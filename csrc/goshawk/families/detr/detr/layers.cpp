#include "goshawk/families/detr/detr/layers.h"

#include <ATen/core/grad_mode.h>
#include "goshawk/ops/runtime/random_bits.h"

namespace goshawk {
namespace {

Linear make_linear(const Scope& scope, int64_t in, int64_t out) {
  return {scope, in, out, Init::xavier(in, out)};
}

}  // namespace

Tensor Dropout::operator()(const Tensor& tokens, double probability) {
  if (!at::GradMode::is_enabled()) return tokens;
  return ops::dropout(tokens.mT().unsqueeze(3), probability, seeds_, stream_++).squeeze(3).mT();
}

DetrLayer::DetrLayer(const Scope& scope, Kind kind, const DetrOptions& options,
                     at::ScalarType precision)
    : options_(options),
      precision_(precision),
      expand_(
          make_linear(scope / "fc1", options.width,
                      kind == Kind::kEncoder ? options.encoder_hidden : options.decoder_hidden)),
      contract_(make_linear(scope / "fc2", expand_.channels(), options.width)),
      norm_(scope / "final_layer_norm", options.width) {
  const AttentionSpec spec{
      .width = options.width,
      .heads = kind == Kind::kEncoder ? options.encoder_heads : options.decoder_heads,
      .precision = precision};
  for (const std::string name : {"self_attn", "encoder_attn"}) {
    attentions_.push_back({.attention = {scope / name, spec},
                           .norm = {scope / (name + "_layer_norm"), options.width}});
    if (kind == Kind::kEncoder) break;
  }
}

Tensor DetrLayer::operator()(Placed own, const Placed& memory, Dropout& dropout) const {
  for (const Branch& branch : attentions_) {
    const Placed& seen = &branch == &attentions_.front() ? own : memory;
    const Tensor queries = own.sum();
    const Tensor attended =
        branch.attention(queries, &seen == &own ? queries : seen.sum(), seen.tokens, seen.present);
    own.tokens = branch.norm(own.tokens + dropout(attended, options_.dropout));
  }
  const bool is_relu = options_.activation == "relu";
  const Tensor hidden = expand_(own.tokens.to(precision_), {.relu = is_relu});
  const Tensor change =
      contract_(dropout(is_relu ? hidden : at::gelu(hidden), options_.activation_dropout));
  return norm_(own.tokens + dropout(change, options_.dropout));
}

}  // namespace goshawk
