#pragma once

#include "goshawk/modeling/backbone/backbone.h"
#include "goshawk/modeling/layers.h"

namespace goshawk {

struct BottleneckSpec {
  int64_t in = 0;
  int64_t inner = 0;
  int64_t out = 0;
  int64_t stride = 1;
  int64_t groups = 1;
  bool stride_in_1x1 = true;
};

/// 1×1, grouped 3×3 and 1×1 convolutions, added to a shortcut.
class Bottleneck {
 public:
  Bottleneck(const Scope& scope, const BottleneckSpec& spec, const Norm& norm);

  Tensor operator()(const Tensor& input) const;

 private:
  std::optional<Conv> shortcut_;
  Conv reduce_;
  Conv spatial_;
  Conv expand_;
};

/// ResNet, or ResNeXt when the options ask for groups.
class ResNet {
 public:
  /// `depths` has the number of blocks in each stage.
  ResNet(const Scope& scope, const std::vector<int>& depths, const ResNetOptions& options,
         const Norm& stem_norm, const Norm& block_norm);

  /// The output of each stage, at strides of 4, 8, 16, ...
  Features operator()(const Tensor& images) const;

  const std::vector<int64_t>& stage_channels() const { return stage_channels_; }

 private:
  Conv stem_;
  std::vector<std::vector<Bottleneck>> stages_;
  std::vector<int64_t> stage_channels_;
};

}  // namespace goshawk
