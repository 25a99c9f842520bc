#include "goshawk/modeling/backbone/fpn.h"

namespace goshawk {

Fpn::Fpn(const Scope& scope, ResNet body, const FpnOptions& options, const Norm& norm)
    : body_(std::move(body)), relu_(options.relu) {
  const int64_t width = options.channels;
  for (const int64_t channels : body_.stage_channels()) {
    const std::string stage = std::to_string(laterals_.size() + 1);
    laterals_.emplace_back(scope / ("fpn_inner" + stage), ConvSpec{.in = channels, .out = width},
                           norm);
    outputs_.emplace_back(scope / ("fpn_layer" + stage),
                          ConvSpec{.in = width, .out = width, .kernel = 3}, norm);
  }
}

Features Fpn::operator()(const Tensor& images) const {
  Features levels = body_(images);
  Tensor merged;
  for (int64_t i = std::ssize(levels) - 1; i >= 0; --i) {
    const Tensor lateral = activated(laterals_[i](levels[i]));
    merged = merged.defined()
                 ? at::upsample_nearest2d(merged, lateral.sizes().slice(2)).add_(lateral)
                 : lateral;
    levels[i] = activated(outputs_[i](merged));
  }
  levels.push_back(at::max_pool2d(levels.back(), /*kernel_size=*/1, /*stride=*/2));
  return levels;
}

}  // namespace goshawk
