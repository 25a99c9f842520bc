#pragma once

#include "goshawk/modeling/backbones/backbone.h"
#include "goshawk/modeling/layers/transformer.h"

namespace goshawk {

struct VitOptions {
  int width{};
  int depth{};
  int heads{};
  int patch{};
  int positions{};           // along each side of the learnt position embedding
  int windows{};             // along each side of the image
  std::vector<int> outputs;  // each the number of blocks before it

  int size_divisibility() const { return patch * windows; }
};

/// Attention and an MLP, each after a norm and before a learnt scale.
class VitBlock {
 public:
  VitBlock(const Scope& scope, const VitOptions& options, at::ScalarType precision);

  /// `tokens` is [windows, T, C]. Attention spans each run of `joined` windows.
  Tensor operator()(const Tensor& tokens, int64_t joined) const;

 private:
  LayerNorm attention_norm_;
  Attention attention_;
  Tensor attention_scale_;
  LayerNorm mlp_norm_;
  Linear expand_;
  Linear contract_;
  Tensor mlp_scale_;
  at::ScalarType precision_;
};

/// DINOv2's vision transformer, with the windowed attention of RF-DETR. Each window has its own
/// copy of the class token. The block after each output attends to the whole image.
class Vit final : public Backbone {
 public:
  Vit(const Scope& scope, const VitOptions& options, at::ScalarType precision);

  /// All have the stride of a patch.
  Features operator()(const Tensor& images) const override;
  std::vector<int64_t> channels() const override;
  int size_divisibility() const override { return options_.size_divisibility(); }

 private:
  /// [N · windows², 1 + T, C]
  Tensor embed(const Tensor& images) const;

  VitOptions options_;
  Tensor class_token_;
  Tensor positions_;
  ops::Weights patches_;
  std::vector<VitBlock> blocks_;
  LayerNorm norm_;
};

}  // namespace goshawk
