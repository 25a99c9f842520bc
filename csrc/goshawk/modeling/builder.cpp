// The one place where the names in a config become components.

#include "goshawk/modeling/builder.h"

#include <cmath>
#include <map>

#include "goshawk/modeling/backbone/fpn.h"
#include "goshawk/modeling/backbone/replayed_backbone.h"
#include "goshawk/modeling/dense_detector.h"
#include "goshawk/modeling/losses/free_anchor_loss.h"
#include "goshawk/modeling/losses/retinanet_loss.h"
#include "goshawk/modeling/rcnn.h"
#include "goshawk/ops/accelerator.h"

namespace goshawk {
namespace {

Norm group_norm_if(bool wanted, const ModelOptions& options) {
  return {.kind = wanted ? Norm::Kind::kGroup : Norm::Kind::kNone, .group = options.group_norm};
}

/// `name` is that of a stem or a block.
Norm norm_in(const std::string& name, const ModelOptions& options) {
  if (name.ends_with("WithGN")) return group_norm_if(true, options);
  return {.kind = name.ends_with("WithBatchNorm") ? Norm::Kind::kBatch : Norm::Kind::kFrozenBatch};
}

at::ScalarType precision_of(const ModelOptions& options) {
  if (options.dtype == "float16") return at::kHalf;
  return options.dtype == "bfloat16" ? at::kBFloat16 : at::kFloat;
}

ResNet build_body(const Scope& scope, const ModelOptions& options) {
  const std::map<std::string, std::vector<int>> depths = {
      {"R-50", {3, 4, 6, 3}}, {"R-101", {3, 4, 23, 3}}, {"R-152", {3, 8, 36, 3}}};
  return {scope, depths.at(options.body.substr(0, options.body.find("-FPN"))), options.resnet,
          norm_in(options.resnet.stem, options), norm_in(options.resnet.block, options)};
}

std::unique_ptr<Backbone> build_pyramid(const Scope& root, const ModelOptions& options,
                                        Fpn::Levels levels, const Norm& norm) {
  const auto build = [&](const Scope& outer) -> std::unique_ptr<Backbone> {
    const Scope scope = outer / "backbone";
    return std::make_unique<Fpn>(scope / "fpn", build_body(scope / "body", options), levels,
                                 options.fpn, norm, precision_of(options));
  };
  if (options.replayed_shapes.empty() || ops::accelerator_of(root.parameters().device()) == nullptr)
    return build(root);
  return std::make_unique<ReplayedBackbone>(root, build, options.replayed_shapes);
}

std::unique_ptr<BoxExtractor> build_box_extractor(const Scope& scope, int64_t channels,
                                                  const ModelOptions& options) {
  const BoxHeadOptions& head = options.box_head;
  const Norm norm = group_norm_if(head.group_norm, options);
  if (head.extractor == "FPNXconv1fcFeatureExtractor") {
    return std::make_unique<ConvExtractor>(scope, channels, head, norm);
  }
  return std::make_unique<MlpExtractor>(scope, channels, head, norm);
}

std::unique_ptr<Model> build_rcnn(const Scope& root, const ModelOptions& options, int classes) {
  auto backbone = build_pyramid(root, options, Fpn::Levels::kP2ToP6,
                                group_norm_if(options.fpn.group_norm, options));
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

AnchorOptions anchors_in_octaves(const DenseOptions& dense) {
  AnchorOptions anchors{.strides = dense.strides, .aspect_ratios = dense.aspect_ratios};
  for (const double base : dense.base_sizes) {
    std::vector<double>& sizes = anchors.sizes.emplace_back();
    for (int i = 0; i < dense.scales_per_octave; ++i) {
      sizes.push_back(base *
                      std::pow(dense.octave, static_cast<double>(i) / dense.scales_per_octave));
    }
  }
  return anchors;
}

std::unique_ptr<DenseLoss> build_dense_loss(const BoxCoder& coder, const DenseOptions& dense) {
  if (dense.free_anchor.on) return std::make_unique<FreeAnchorLoss>(coder, dense.free_anchor);
  return std::make_unique<RetinaNetLoss>(coder, dense.loss);
}

std::unique_ptr<Model> build_dense_detector(const Scope& root, const ModelOptions& options,
                                            int classes) {
  const DenseOptions& dense = options.dense;
  Norm norm = group_norm_if(dense.group_norm, options);
  norm.keeps_bias = true;
  auto backbone = build_pyramid(
      root, options, dense.p6_from_c5 ? Fpn::Levels::kP3ToP7FromC5 : Fpn::Levels::kP3ToP7FromP5,
      dense.group_norm ? norm : group_norm_if(options.fpn.group_norm, options));
  AnchorGenerator anchors(root / "rpn" / "anchor_generator", anchors_in_octaves(dense));
  DenseHead head(root / "rpn" / "head",
                 {.channels = backbone->channels(),
                  .anchors_per_cell = anchors.per_cell(),
                  .classes = classes - 1,
                  .convs = dense.convs,
                  .prior = dense.prior},
                 norm);
  const BoxCoder coder({10, 10, 5, 5});
  return std::make_unique<DenseDetector>(std::move(backbone), std::move(anchors), std::move(head),
                                         coder, build_dense_loss(coder, dense), dense.selection);
}

}  // namespace

std::unique_ptr<Model> build_model(const ModelOptions& options, int classes,
                                   Parameters& parameters) {
  return (options.dense.on ? build_dense_detector : build_rcnn)(Scope(parameters), options,
                                                                classes);
}

std::string model_name(const ModelOptions& options) {
  if (options.dense.on) return options.dense.free_anchor.on ? "FreeAnchor" : "RetinaNet";
  return options.masks ? "Mask R-CNN" : "Faster R-CNN";
}

}  // namespace goshawk
