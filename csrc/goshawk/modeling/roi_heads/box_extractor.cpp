#include "goshawk/modeling/roi_heads/box_extractor.h"

namespace goshawk {
namespace {

int64_t flattened(int64_t channels, const PoolerOptions& pooler) {
  return channels * pooler.resolution * pooler.resolution;
}

std::vector<Conv> make_convs(const Scope& scope, int64_t in, const BoxHeadOptions& options,
                             const Norm& norm) {
  // The names are positions in a list that also held each norm and ReLU.
  const int64_t step = norm.kind == Norm::Kind::kNone ? 2 : 3;
  std::vector<Conv> convs;
  for (int i = 0; i < options.convs; ++i) {
    const ConvSpec spec{.in = i == 0 ? in : options.conv_width,
                        .out = options.conv_width,
                        .kernel = 3,
                        .geometry = {.dilation = options.dilation},
                        .init = Init::normal(0.01)};
    convs.emplace_back(scope / (i * step), spec, scope / (i * step + 1), norm);
  }
  return convs;
}

}  // namespace

MlpExtractor::MlpExtractor(const Scope& scope, int64_t in, const BoxHeadOptions& options,
                           const Norm& norm)
    : first_(scope / "fc6", flattened(in, options.pooler), options.fc_width, Init::uniform_fan_in(),
             norm),
      second_(scope / "fc7", options.fc_width, options.fc_width, Init::uniform_fan_in(), norm) {}

Tensor MlpExtractor::operator()(const Tensor& pooled) const {
  return second_(first_(pooled.flatten(1)).relu_()).relu_();
}

ConvExtractor::ConvExtractor(const Scope& scope, int64_t in, const BoxHeadOptions& options,
                             const Norm& norm)
    : convs_(make_convs(scope / "xconvs", in, options, norm)),
      last_(scope / "fc6", flattened(options.conv_width, options.pooler), options.fc_width,
            Init::uniform_fan_in()) {}

Tensor ConvExtractor::operator()(const Tensor& pooled) const {
  Tensor features = pooled;
  for (const Conv& conv : convs_) features = conv(features).relu_();
  return last_(features.flatten(1)).relu_();
}

}  // namespace goshawk
