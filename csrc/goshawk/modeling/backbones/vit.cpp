#include "goshawk/modeling/backbones/vit.h"

#include <algorithm>
#include "goshawk/structures/recording.h"

namespace goshawk {
namespace {

constexpr double kEpsilon = 1e-6;
constexpr Init kInit{.kind = Init::Kind::kNormal, .value = 0.02};

Attention make_attention(const Scope& scope, const VitOptions& options, at::ScalarType precision) {
  const Scope inner = scope / "attention";
  return {{.query = inner / "query",
           .key = inner / "key",
           .value = inner / "value",
           .output = scope / "output" / "dense"},
          {.width = options.width,
           .heads = options.heads,
           .precision = precision,
           .init = kInit,
           .output_init = kInit}};
}

/// [N, H, W, C] as [N, rows, columns, H / rows, W / columns, C].
Tensor cut(const Tensor& map, int64_t rows, int64_t columns) {
  return map.unflatten(2, {columns, -1}).unflatten(1, {rows, -1}).transpose(2, 3);
}

}  // namespace

VitBlock::VitBlock(const Scope& scope, const VitOptions& options, at::ScalarType precision)
    : attention_norm_(scope / "norm1", options.width, kEpsilon),
      attention_(make_attention(scope / "attention", options, precision)),
      attention_scale_(
          (scope / "layer_scale1").learned("lambda1", {options.width}, Init::constant(1))),
      mlp_norm_(scope / "norm2", options.width, kEpsilon),
      expand_(scope / "mlp" / "fc1", options.width, int64_t{4} * options.width, kInit),
      contract_(scope / "mlp" / "fc2", int64_t{4} * options.width, options.width, kInit),
      mlp_scale_((scope / "layer_scale2").learned("lambda1", {options.width}, Init::constant(1))),
      precision_(precision) {}

Tensor VitBlock::operator()(const Tensor& tokens, int64_t joined) const {
  const Tensor normed =
      attention_norm_(tokens).to(precision_).unflatten(0, {-1, joined}).flatten(1, 2);
  const Tensor attended =
      tokens.addcmul(attention_(normed, normed, normed).view_as(tokens), attention_scale_);
  return attended.addcmul(contract_(at::gelu(expand_(mlp_norm_(attended).to(precision_)))),
                          mlp_scale_);
}

Vit::Vit(const Scope& scope, const VitOptions& options, at::ScalarType precision)
    : options_(options), norm_(scope / "layernorm", options.width, kEpsilon) {
  const int used = options.outputs.back();
  const Scope embeddings = scope.at_depth(used + 2) / "embeddings";
  class_token_ = embeddings.learned("cls_token", {1, 1, options.width}, kInit);
  positions_ = embeddings.learned(
      "position_embeddings", {1, 1 + int64_t{options.positions} * options.positions, options.width},
      kInit);
  const Scope projection = embeddings / "patch_embeddings" / "projection";
  patches_.weight = projection.weight({options.width, 3, options.patch, options.patch}, kInit);
  patches_.bias = projection.bias(options.width);
  // Those past the last output never run, but a whole file of weights has them.
  for (int i = 0; i < options.depth; ++i)
    blocks_.emplace_back(
        scope.frozen_if(i >= used).at_depth(used + 1 - i) / "encoder" / "layer" / i, options,
        precision);
}

std::vector<int64_t> Vit::channels() const {
  std::vector<int64_t> widths(options_.outputs.size(), options_.width);
  return widths;
}

Tensor Vit::embed(const Tensor& images) const {
  const int64_t rows = images.size(2) / options_.patch;
  const int64_t columns = images.size(3) / options_.patch;
  const Tensor patches = ops::linear(
      cut(images.permute({0, 2, 3, 1}), rows, columns).flatten(3),
      {.weight = patches_.weight.permute({0, 2, 3, 1}).flatten(1), .bias = patches_.bias});
  const Tensor grid = positions_.slice(1, 1).unflatten(1, {options_.positions, -1});
  const Tensor placed =
      patches + resize_map(grid, rows, columns, Interpolation::kAntialiasedBicubic);
  const Tensor windows =
      cut(placed, options_.windows, options_.windows).flatten(3, 4).flatten(0, 2);
  return at::cat(
      {(class_token_ + positions_.slice(1, 0, 1)).expand_symint({length_of(windows, 0), -1, -1}),
       windows},
      1);
}

Features Vit::operator()(const Tensor& images) const {
  const int64_t windows = options_.windows;
  const auto is_output = [&](int blocks) {
    return std::ranges::count(options_.outputs, blocks) > 0;
  };
  Tensor tokens = embed(images);
  Features maps;
  for (int i = 0; i < options_.outputs.back(); ++i) {
    tokens = blocks_[i](tokens, is_output(i) ? windows * windows : 1);
    if (!is_output(i + 1)) continue;
    maps.push_back(norm_(tokens.slice(1, 1))
                       .to(images.scalar_type())
                       .unflatten(1, {images.size(2) / size_divisibility(), -1})
                       .unflatten(0, {-1, windows, windows})
                       .transpose(2, 3)
                       .flatten(3, 4)
                       .flatten(1, 2)
                       .permute({0, 3, 1, 2}));
  }
  return maps;
}

}  // namespace goshawk
