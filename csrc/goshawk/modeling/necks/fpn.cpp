#include "goshawk/modeling/necks/fpn.h"
#include "goshawk/ops/conv/resampling.h"

#include <utility>

namespace goshawk {

Fpn::Fpn(const Scope& scope, std::unique_ptr<Backbone> backbone, Levels levels,
         const FpnOptions& options, const Norm& norm, at::ScalarType precision)
    : backbone_(std::move(backbone)),
      precision_(precision),
      levels_(levels),
      relu_(options.relu),
      averages_(options.fuse_type == "avg") {
  const int64_t width = options.channels;
  const std::vector<int64_t> stages = backbone_->channels();
  for (size_t stage = levels == Levels::kP2ToP6 ? 0 : 1; stage < stages.size(); ++stage) {
    const std::string number = std::to_string(stage + 1);
    laterals_.emplace_back(scope / ("fpn_inner" + number),
                           ConvSpec{.in = stages[stage], .out = width}, norm);
    outputs_.emplace_back(scope / ("fpn_layer" + number),
                          ConvSpec{.in = width, .out = width, .kernel = 3}, norm);
  }
  if (levels == Levels::kP2ToP6) return;
  const auto halving = [&](int64_t in) {
    return ConvSpec{.in = in, .out = width, .kernel = 3, .geometry = {.stride = 2}};
  };
  top_.emplace_back(scope / "top_blocks" / "p6",
                    halving(levels == Levels::kP3ToP7FromC5 ? stages.back() : width));
  top_.emplace_back(scope / "top_blocks" / "p7", halving(width));
}

Features Fpn::operator()(const Tensor& images) const {
  Features levels = (*backbone_)(images.to(precision_));
  levels.erase(levels.begin(), levels.end() - std::ssize(laterals_));
  const Tensor c5 = levels.back();
  Tensor merged;
  for (int64_t i = std::ssize(levels) - 1; i >= 0; --i) {
    // Each map is let go as soon as it has been read, since the finest ones are the peak of memory.
    const bool merges = merged.defined();
    if (merges) merged = ops::upsample_twice(merged);
    if (relu_ && merges) {
      merged.add_(laterals_[i](std::exchange(levels[i], {}), {.relu = true}));
    } else {
      merged = laterals_[i](std::exchange(levels[i], {}), {.residual = merged, .relu = relu_});
    }
    if (averages_ && merges) merged = merged / 2;
    levels[i] = outputs_[i](merged, {.relu = relu_});
  }
  if (levels_ == Levels::kP2ToP6) {
    levels.push_back(at::max_pool2d(levels.back(), /*kernel_size=*/1, /*stride=*/2));
  } else {
    levels.push_back(top_[0](levels_ == Levels::kP3ToP7FromC5 ? c5 : levels.back()));
    levels.push_back(top_[1](levels.back().relu()));
  }
  return levels;
}

}  // namespace goshawk
