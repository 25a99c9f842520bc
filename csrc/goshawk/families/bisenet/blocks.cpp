#include "goshawk/families/bisenet/blocks.h"

namespace goshawk {
namespace {

constexpr Norm kBatchNorm{.kind = Norm::Kind::kBatch};
constexpr int64_t kExpansion = 6;

ConvSpec ungrouped(int64_t in, int64_t out, int64_t kernel, int64_t stride = 1) {
  return {.in = in,
          .out = out,
          .kernel = kernel,
          .geometry = {.stride = stride},
          .init = Init::normal_fan_out()};
}

ConvSpec depthwise(int64_t in, int64_t out, int64_t stride = 1) {
  ConvSpec spec = ungrouped(in, out, 3, stride);
  spec.geometry.groups = in;
  return spec;
}

std::vector<Conv> expanding(const Scope& scope, int64_t in, bool halves) {
  const int64_t wide = kExpansion * in;
  if (!halves) return {Conv(scope / "dwconv", depthwise(in, wide), kBatchNorm)};
  return {Conv(scope / "dwconv1", depthwise(in, wide, 2), kBatchNorm),
          Conv(scope / "dwconv2", depthwise(wide, wide), kBatchNorm)};
}

/// Depthwise with a norm, and then 1×1 with `last`.
std::vector<Conv> separable(const Scope& scope, int64_t in, int64_t out, int64_t stride,
                            const Norm& last) {
  ConvSpec pointwise = ungrouped(in, out, 1);
  pointwise.has_bias = false;
  return {Conv(scope, depthwise(in, in, stride), kBatchNorm),
          Conv(scope / 2, pointwise, scope / 3, last)};
}

Tensor through(std::span<const Conv> convs, Tensor features) {
  for (const Conv& conv : convs) features = conv(features);
  return features;
}

Tensor enlarged(const Tensor& features, double factor) {
  return at::upsample_nearest2d(features, std::nullopt, std::array{factor, factor});
}

}  // namespace

ConvBnRelu::ConvBnRelu(const Scope& scope, int64_t in, int64_t out, int64_t kernel, int64_t stride)
    : conv_(scope / "conv", ungrouped(in, out, kernel, stride), scope / "bn", kBatchNorm) {}

StemBlock::StemBlock(const Scope& scope)
    : first_(scope / "conv", 3, kChannels, 3, 2),
      narrowing_(scope / "left" / 0, kChannels, kChannels / 2, 1),
      halving_(scope / "left" / 1, kChannels / 2, kChannels, 3, 2),
      fusing_(scope / "fuse", 2 * kChannels, kChannels) {}

Tensor StemBlock::operator()(const Tensor& images) const {
  const Tensor features = first_(images);
  const Tensor pooled = at::max_pool2d(features, /*kernel_size=*/3, /*stride=*/2, /*padding=*/1);
  return fusing_(at::cat({halving_(narrowing_(features)), pooled}, 1));
}

GatherAndExpand::GatherAndExpand(const Scope& scope, int64_t in, int64_t out)
    : gathering_(scope / "conv1", in, in),
      depthwise_(expanding(scope, in, in != out)),
      projection_(scope / "conv2", ungrouped(kExpansion * in, out, 1),
                  {.kind = Norm::Kind::kBatch, .initial_scale = 0}) {
  if (in != out) shortcut_ = separable(scope / "shortcut", in, out, 2, kBatchNorm);
}

Tensor GatherAndExpand::operator()(const Tensor& input) const {
  const Tensor gathered =
      through(std::span(depthwise_).first(depthwise_.size() - 1), gathering_(input));
  return projection_(depthwise_.back()(gathered, {.relu = true}),
                     {.residual = through(shortcut_, input), .relu = true});
}

ContextBlock::ContextBlock(const Scope& scope, int64_t channels)
    : norm_(scope / "bn", channels),
      of_mean_(scope / "conv_gap", channels, channels, 1),
      last_(scope / "conv_last", channels, channels) {}

Tensor ContextBlock::operator()(const Tensor& input) const {
  return last_(input + of_mean_(norm_(input.mean({2, 3}, /*keepdim=*/true))));
}

GuidedAggregation::GuidedAggregation(const Scope& scope, int64_t channels)
    : fine_details_(separable(scope / "left1", channels, channels, 1, {})),
      coarse_details_(scope / "left2", ungrouped(channels, channels, 3, 2), kBatchNorm),
      fine_gate_(scope / "right1", ungrouped(channels, channels, 3), kBatchNorm),
      coarse_gate_(separable(scope / "right2", channels, channels, 1, {})),
      last_(scope / "conv", ungrouped(channels, channels, 3), kBatchNorm) {}

Tensor GuidedAggregation::operator()(const Tensor& details, const Tensor& semantics) const {
  const Tensor fine =
      through(fine_details_, details) * enlarged(fine_gate_(semantics).sigmoid(), 4);
  // With padding of its own, avg_pool2d has a wrong gradient for channels-last tensors on CUDA in
  // LibTorch 2.10 and 2.11.
  const Tensor padded = at::constant_pad_nd(coarse_details_(details), {1, 1, 1, 1});
  const Tensor coarse = at::avg_pool2d(padded, /*kernel_size=*/3, /*stride=*/2) *
                        through(coarse_gate_, semantics).sigmoid();
  return last_(fine + enlarged(coarse, 4), {.relu = true});
}

SegmentationHead::SegmentationHead(const Scope& scope, Widths widths, int64_t classes)
    : first_(scope / "conv", widths.in, widths.first),
      logits_((scope / "conv_out" / 1).by_class({.has_background = false}),
              ungrouped(widths.second > 0 ? widths.second : widths.first, classes, 1)) {
  if (widths.second > 0) second_.emplace(scope / "conv_out" / 0 / 1, widths.first, widths.second);
}

Tensor SegmentationHead::operator()(const Tensor& features, const Dropout& dropout) const {
  const Tensor kept = dropout(first_(features));
  return logits_(second_ ? (*second_)(enlarged(kept, 2)) : kept);
}

}  // namespace goshawk
