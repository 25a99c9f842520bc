#include "goshawk/modeling/backbone/resnet.h"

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
    return {{.in = spec.in, .out = spec.out, .kernel = 3, .geometry = {.stride = spec.stride}},
            {.in = spec.out, .out = spec.out, .kernel = 3}};
  }
  return {{.in = spec.in,
           .out = spec.inner,
           .geometry = {.stride = spec.stride_in_1x1 ? spec.stride : 1}},
          {.in = spec.inner,
           .out = spec.inner,
           .kernel = 3,
           .geometry = {.stride = spec.stride_in_1x1 ? 1 : spec.stride, .groups = spec.groups}},
          {.in = spec.inner, .out = spec.out}};
}

}  // namespace

ResidualBlock::ResidualBlock(const Scope& scope, const BlockSpec& spec, const Norm& norm)
    : shortcut_(make_shortcut(scope / "downsample", spec, norm)) {
  for (const ConvSpec& conv : convs_of(spec)) {
    const std::string number = std::to_string(convs_.size() + 1);
    convs_.emplace_back(scope / ("conv" + number), conv, scope / ("bn" + number), norm);
  }
}

Tensor ResidualBlock::operator()(const Tensor& input) const {
  Tensor inner = input;
  for (size_t i = 0; i + 1 < convs_.size(); ++i) inner = convs_[i](inner, {.relu = true});
  return convs_.back()(inner, {.residual = shortcut_ ? (*shortcut_)(input) : input, .relu = true});
}

ResNet::ResNet(const Scope& scope, const ResNetDepth& depth, const ResNetOptions& options,
               const Norm& stem_norm, const Norm& block_norm)
    : stem_(make_stem(scope.frozen_if(options.frozen_stages >= 1) / "stem", options.stem_channels,
                      stem_norm)) {
  int64_t channels = options.stem_channels;
  for (int stage = 0; stage < std::ssize(depth.blocks); ++stage) {
    const Scope layer =
        scope.frozen_if(options.frozen_stages >= stage + 2) / ("layer" + std::to_string(stage + 1));
    std::vector<ResidualBlock>& blocks = stages_.emplace_back();
    for (int block = 0; block < depth.blocks[stage]; ++block) {
      const BlockSpec spec{.in = channels,
                           .inner = depth.bottlenecks
                                        ? int64_t{options.groups} * options.width_per_group << stage
                                        : 0,
                           .out = int64_t{options.first_stage_channels} << stage,
                           .stride = stage > 0 && block == 0 ? 2 : 1,
                           .groups = options.groups,
                           .stride_in_1x1 = options.stride_in_1x1};
      blocks.emplace_back(layer / block, spec, block_norm);
      channels = spec.out;
    }
    stage_channels_.push_back(channels);
  }
}

Features ResNet::operator()(const Tensor& images) const {
  // ReLU commutes with the maximum, and after it has a quarter of the work.
  Tensor features =
      at::max_pool2d(stem_(images), /*kernel_size=*/3, /*stride=*/2, /*padding=*/1).relu_();
  Features outputs;
  for (const auto& blocks : stages_) {
    for (const ResidualBlock& block : blocks) features = block(features);
    outputs.push_back(features);
  }
  return outputs;
}

}  // namespace goshawk
