#include "goshawk/modeling/backbones/resnet.h"

#include "goshawk/modeling/layers/deformable_conv.h"
#include "goshawk/ops/conv/resampling.h"

namespace goshawk {
namespace {

std::optional<Conv> make_shortcut(const Scope& scope, const BlockSpec& spec, const Norm& norm) {
  if (spec.in == spec.out && spec.stride == 1) return std::nullopt;
  return Conv(scope, {.in = spec.in, .out = spec.out, .geometry = {.stride = spec.stride}}, norm);
}

Conv make_stem(const Scope& scope, int64_t channels, const Norm& norm) {
  return {scope / "conv1",
          {.in = 3, .out = channels, .kernel = 7, .geometry = {.stride = 2}},
          scope / "bn1",
          norm};
}

std::vector<ConvSpec> convs_of(const BlockSpec& spec) {
  if (spec.inner == 0) {
    return {
        {.in = spec.in,
         .out = spec.out,
         .kernel = 3,
         .geometry = {.stride = spec.stride, .dilation = spec.dilation}},
        {.in = spec.out, .out = spec.out, .kernel = 3, .geometry = {.dilation = spec.dilation}}};
  }
  return {{.in = spec.in,
           .out = spec.inner,
           .geometry = {.stride = spec.stride_in_1x1 ? spec.stride : 1}},
          {.in = spec.inner,
           .out = spec.inner,
           .kernel = 3,
           .geometry = {.stride = spec.stride_in_1x1 ? 1 : spec.stride,
                        .dilation = spec.dilation,
                        .groups = spec.groups}},
          {.in = spec.inner, .out = spec.out}};
}

}  // namespace

ResidualBlock::ResidualBlock(const Scope& scope, const BlockSpec& spec, const Norm& norm)
    : shortcut_(make_shortcut(scope / "downsample", spec, norm)) {
  for (const ConvSpec& conv : convs_of(spec)) {
    const std::string number = std::to_string(convs_.size() + 1);
    const Scope own = scope / ("conv" + number);
    const Scope of_norm = scope / ("bn" + number);
    if (spec.deformation && convs_.size() == 1) {
      convs_.emplace_back(DeformableConv(own, conv, *spec.deformation, of_norm, norm));
    } else {
      convs_.emplace_back(Conv(own, conv, of_norm, norm));
    }
  }
}

Tensor ResidualBlock::operator()(const Tensor& input) const {
  Tensor inner = input;
  for (size_t i = 0; i + 1 < convs_.size(); ++i) inner = convs_[i](inner, {.relu = true});
  return convs_.back()(inner, {.residual = shortcut_ ? (*shortcut_)(input) : input, .relu = true});
}

ResidualStage::ResidualStage(const Scope& scope, int count, BlockSpec first, const Norm& norm)
    : channels_(first.out) {
  for (int i = 0; i < count; ++i, first.in = first.out, first.stride = 1)
    blocks_.emplace_back(scope / i, first, norm);
}

Tensor ResidualStage::operator()(Tensor features) const {
  for (const ResidualBlock& block : blocks_) features = block(features);
  return features;
}

BlockSpec ResNetDepth::first_block(int stage, int64_t in, const ResNetOptions& options) const {
  return {.in = in,
          .inner = bottlenecks ? int64_t{options.groups} * options.width_per_group << stage : 0,
          .out = int64_t{options.first_stage_channels} << stage,
          .stride = stage > 0 ? 2 : 1,
          .groups = options.groups,
          .stride_in_1x1 = options.stride_in_1x1};
}

ResNet::ResNet(const Scope& scope, const ResNetDepth& depth, const ResNetOptions& options,
               int frozen_stages, const Norm& stem_norm, const Norm& block_norm)
    : stem_(make_stem(
          scope.frozen_if(frozen_stages >= 1).at_depth(static_cast<int>(depth.blocks.size()) + 1) /
              "stem",
          options.stem_channels, stem_norm)) {
  int64_t channels = options.stem_channels;
  for (int stage = 0; stage < std::ssize(depth.blocks); ++stage) {
    const Scope layer = scope.frozen_if(frozen_stages >= stage + 2)
                            .at_depth(static_cast<int>(depth.blocks.size()) - stage) /
                        ("layer" + std::to_string(stage + 1));
    BlockSpec first = depth.first_block(stage, channels, options);
    if (options.deformable_stages[stage]) first.deformation = options.deformation;
    if (stage == 3 && options.c5_dilation > 1) {
      first.stride = 1;
      first.dilation = options.c5_dilation;
    }
    channels = stages_.emplace_back(layer, depth.blocks[stage], first, block_norm).channels();
    stage_channels_.push_back(channels);
  }
  if (stages_.size() < 4) (scope / "layer4").leave_out();
}

Features ResNet::operator()(const Tensor& images) const {
  Tensor features = ops::relu_and_max_pool(stem_(images));
  Features outputs;
  for (const ResidualStage& stage : stages_) {
    features = stage(std::move(features));
    outputs.push_back(features);
  }
  return outputs;
}

}  // namespace goshawk
