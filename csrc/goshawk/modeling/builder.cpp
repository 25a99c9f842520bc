// The one place where the names in a config become components.

#include "goshawk/modeling/builder.h"

#include <map>

#include "goshawk/modeling/backbone/fpn.h"
#include "goshawk/modeling/rcnn.h"

namespace goshawk {
namespace {

Norm group_norm_if(bool wanted, const ModelOptions& options,
                   Norm::Kind otherwise = Norm::Kind::kNone) {
  return {.kind = wanted ? Norm::Kind::kGroup : otherwise, .group = options.group_norm};
}

std::unique_ptr<Backbone> build_backbone(const Scope& scope, const ModelOptions& options) {
  const std::map<std::string, std::vector<int>> depths = {
      {"R-50-FPN", {3, 4, 6, 3}}, {"R-101-FPN", {3, 4, 23, 3}}, {"R-152-FPN", {3, 8, 36, 3}}};
  ResNet body(
      scope / "body", depths.at(options.body), options.resnet,
      group_norm_if(options.resnet.stem == "StemWithGN", options, Norm::Kind::kFrozenBatch),
      group_norm_if(options.resnet.block == "BottleneckWithGN", options, Norm::Kind::kFrozenBatch));
  return std::make_unique<Fpn>(scope / "fpn", std::move(body), options.fpn,
                               group_norm_if(options.fpn.group_norm, options));
}

std::unique_ptr<BoxExtractor> build_box_extractor(const Scope& scope, int64_t channels,
                                                  const ModelOptions& options) {
  const BoxHeadOptions& head = options.box_head;
  const Norm norm = group_norm_if(head.group_norm, options);
  if (head.extractor == "FPNXconv1fcFeatureExtractor")
    return std::make_unique<ConvExtractor>(scope, channels, head, norm);
  return std::make_unique<MlpExtractor>(scope, channels, head, norm);
}

}  // namespace

std::unique_ptr<Model> build_model(const ModelOptions& options, int classes,
                                   Parameters& parameters) {
  const Scope root(parameters);
  auto backbone = build_backbone(root / "backbone", options);
  const int64_t channels = backbone->channels();
  Rpn rpn(root / "rpn", channels, options.rpn);

  const Scope box = root / "roi_heads" / "box";
  BoxHead box_head(box, build_box_extractor(box / "feature_extractor", channels, options), classes,
                   options.box_head);
  std::optional<MaskHead> mask_head;
  if (options.masks) {
    mask_head.emplace(root / "roi_heads" / "mask", channels, classes, options.mask_head,
                      group_norm_if(options.mask_head.group_norm, options));
  }
  return std::make_unique<Rcnn>(std::move(backbone), std::move(rpn), std::move(box_head),
                                std::move(mask_head));
}

}  // namespace goshawk
