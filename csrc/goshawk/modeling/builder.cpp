// The one place where the names in a config become components.

#include "goshawk/modeling/builder.h"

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

Norm norm_of(Norm::Kind kind, const ModelOptions& options) {
  return {.kind = kind, .group = options.group_norm, .frozen_epsilon = options.frozen_norm_epsilon};
}

/// Of a part whose options have switches for GroupNorm and frozen batch norm.
template <class PartOptions>
Norm norm_for(const PartOptions& part, const ModelOptions& options) {
  if (part.group_norm) return norm_of(Norm::Kind::kGroup, options);
  return norm_of(part.frozen_norm ? Norm::Kind::kFrozenBatch : Norm::Kind::kNone, options);
}

/// `name` is that of a stem or a block.
Norm norm_in(const std::string& name, const ModelOptions& options) {
  if (name.ends_with("WithGN")) return norm_of(Norm::Kind::kGroup, options);
  return norm_of(name.ends_with("WithBatchNorm") ? Norm::Kind::kBatch : Norm::Kind::kFrozenBatch,
                 options);
}

at::ScalarType precision_of(const ModelOptions& options) {
  if (options.dtype == "float16") return at::kHalf;
  return options.dtype == "bfloat16" ? at::kBFloat16 : at::kFloat;
}

ResNet build_body(const Scope& scope, const ModelOptions& options) {
  const std::map<std::string, std::vector<int>> depths = {{"R-18", {2, 2, 2, 2}},
                                                          {"R-34", {3, 4, 6, 3}},
                                                          {"R-50", {3, 4, 6, 3}},
                                                          {"R-101", {3, 4, 23, 3}},
                                                          {"R-152", {3, 8, 36, 3}}};
  return {scope,
          {.blocks = depths.at(options.body.substr(0, options.body.find("-FPN"))),
           .bottlenecks = !options.has_basic_blocks()},
          options.resnet,
          norm_in(options.resnet.stem, options),
          norm_in(options.resnet.block, options)};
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
  const Norm norm = norm_for(head, options);
  if (head.extractor == "FPNXconv1fcFeatureExtractor") {
    return std::make_unique<ConvExtractor>(scope, channels, head, norm);
  }
  return std::make_unique<MlpExtractor>(scope, channels, head, norm);
}

std::unique_ptr<Model> build_rcnn(const Scope& root, const ModelOptions& options, int classes) {
  auto backbone =
      build_pyramid(root, options, Fpn::Levels::kP2ToP6, norm_for(options.fpn, options));
  const int64_t channels = backbone->channels();
  Rpn rpn(root / "rpn", channels, options.rpn);

  const Scope box = root / "roi_heads" / "box";
  BoxHead box_head(box, build_box_extractor(box / "feature_extractor", channels, options), classes,
                   options.box_head);
  std::optional<MaskHead> mask_head;
  if (options.masks) {
    mask_head.emplace(root / "roi_heads" / "mask", channels, classes, options.mask_head,
                      norm_for(options.mask_head, options));
  }
  return std::make_unique<Rcnn>(std::move(backbone), std::move(rpn), std::move(box_head),
                                std::move(mask_head));
}

std::unique_ptr<DenseLoss> build_dense_loss(const BoxCoder& coder, const DenseOptions& dense) {
  if (dense.free_anchor.on) return std::make_unique<FreeAnchorLoss>(coder, dense.free_anchor);
  return std::make_unique<RetinaNetLoss>(coder, dense.loss);
}

std::unique_ptr<Model> build_dense_detector(const Scope& root, const ModelOptions& options,
                                            int classes) {
  const DenseOptions& dense = options.dense;
  Norm norm = norm_of(dense.group_norm || dense.tower_norm ? Norm::Kind::kGroup : Norm::Kind::kNone,
                      options);
  norm.keeps_bias = dense.group_norm;
  auto backbone = build_pyramid(
      root, options, dense.p6_from_c5 ? Fpn::Levels::kP3ToP7FromC5 : Fpn::Levels::kP3ToP7FromP5,
      dense.group_norm ? norm : norm_for(options.fpn, options));
  AnchorGenerator anchors(root / "rpn" / "anchor_generator", options.anchors());
  DenseHead head(root / "rpn" / "head",
                 {.channels = backbone->channels(),
                  .anchors_per_cell = anchors.per_cell(),
                  .classes = classes - 1,
                  .convs = dense.convs,
                  .prior = dense.prior},
                 norm);
  const BoxCoder coder(dense.coder_weights);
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
