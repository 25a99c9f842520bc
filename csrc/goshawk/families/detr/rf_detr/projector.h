#pragma once

#include "goshawk/modeling/backbones/backbone.h"
#include "goshawk/modeling/layers/transformer.h"

namespace goshawk {

/// Fuses feature maps of one size into one, with YOLOv8's C2f block.
class Projector {
 public:
  Projector(const Scope& scope, int64_t in, int64_t out);

  /// [N, H, W, out] float32
  Tensor operator()(const Features& maps) const;

 private:
  /// A convolution, a norm over the channels, and SiLU.
  struct Layer {
    Layer(const Scope& scope, int64_t in, int64_t out, int64_t kernel);
    Tensor operator()(const Tensor& map) const;

    Conv conv;
    LayerNorm norm;
  };

  Layer first_;
  std::vector<std::array<Layer, 2>> bottlenecks_;
  Layer last_;
  LayerNorm norm_;
};

}  // namespace goshawk
