#include "goshawk/config/consistency.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"

namespace goshawk::config {
namespace {

constexpr std::array kRcnnStrides = {4, 8, 16, 32, 64};
constexpr std::array kDenseStrides = {8, 16, 32, 64, 128};
constexpr std::array kPooledScales = {0.25, 0.125, 0.0625, 0.03125, 0.015625};

void check_matcher(const Config& config, const std::string& section,
                   const MatcherOptions& matcher) {
  if (matcher.background_iou <= matcher.foreground_iou) return;
  throw InputError("{} is {}, above FG_IOU_THRESHOLD, {}.\nLower the first or raise the second.",
                   config.cite(section + ".BG_IOU_THRESHOLD"), matcher.background_iou,
                   matcher.foreground_iou);
}

void check_strides(const Config& config, const std::string& key, std::span<const int> strides,
                   std::span<const int> pyramid) {
  if (std::ranges::equal(strides, pyramid)) return;
  throw InputError(
      "{} is ({}), but the pyramid's strides are ({}).\nSet it to those, or remove it.",
      config.cite(key), fmt::join(strides, ", "), fmt::join(pyramid, ", "));
}

void check_anchors(const Config& config) {
  const AnchorOptions& anchors = config.model.rpn.anchors;
  check_strides(config, "MODEL.RPN.ANCHOR_STRIDE", anchors.strides, kRcnnStrides);
  if (anchors.sizes.size() != anchors.strides.size()) {
    throw InputError(
        "{} has {} entries, but the pyramid has {} levels.\nGive one size, or one tuple of sizes, for each level.",
        config.cite("MODEL.RPN.ANCHOR_SIZES"), anchors.sizes.size(), anchors.strides.size());
  }
  for (const auto& sizes : anchors.sizes) {
    if (sizes.size() == anchors.sizes.front().size()) continue;
    throw InputError(
        "{} has {} sizes on one level and {} on another.\nThe levels share one head, so give each the same number.",
        config.cite("MODEL.RPN.ANCHOR_SIZES"), anchors.sizes.front().size(), sizes.size());
  }
}

void check_pooler(const Config& config, const std::string& section, const PoolerOptions& pooler) {
  if (std::ranges::mismatch(pooler.scales, kPooledScales).in1 == pooler.scales.end()) return;
  throw InputError(
      "{} is ({}), but the pyramid's scales are ({}).\nGive the first of those, in order; four is usual.",
      config.cite(section + ".POOLER_SCALES"), fmt::join(pooler.scales, ", "),
      fmt::join(kPooledScales, ", "));
}

void check_mask_head(const Config& config) {
  const MaskHeadOptions& head = config.model.mask_head;
  if (head.shares_box_extractor) {
    throw InputError("{} is True, which Goshawk does not support.\nSet it to False.",
                     config.cite("MODEL.ROI_MASK_HEAD.SHARE_BOX_FEATURE_EXTRACTOR"));
  }
  check_pooler(config, "MODEL.ROI_MASK_HEAD", head.pooler);
  const int side = head.pooler.resolution * (head.predictor == "MaskRCNNC4Predictor" ? 2 : 1);
  if (head.resolution != side) {
    throw InputError(
        "{} is {}, but {} makes masks of side {} from POOLER_RESOLUTION {}.\nSet it to {}.",
        config.cite("MODEL.ROI_MASK_HEAD.RESOLUTION"), head.resolution, head.predictor, side,
        head.pooler.resolution, side);
  }
}

void check_group_norm(const Config& config) {
  const GroupNormOptions& norm = config.model.group_norm;
  if ((norm.groups > 0) != (norm.channels_per_group > 0)) return;
  throw InputError(
      "{} is {} and DIM_PER_GP is {}, but exactly one must be positive.\nSet the other to -1.",
      config.cite("MODEL.GROUP_NORM.NUM_GROUPS"), norm.groups, norm.channels_per_group);
}

void check_norms(const Config& config) {
  const auto refuse_both = [&](bool both, const std::string& key, const char* other) {
    if (both)
      throw InputError("{} is True, and so is {}.\nSet one of them to False.", config.cite(key),
                       other);
  };
  const ModelOptions& model = config.model;
  refuse_both(model.fpn.frozen_norm && model.fpn.group_norm, "MODEL.FPN.USE_FROZEN_BN", "USE_GN");
  refuse_both(model.fpn.frozen_norm && model.dense.group_norm, "MODEL.FPN.USE_FROZEN_BN",
              "MODEL.USE_GN");
  refuse_both(model.dense.tower_norm && model.dense.group_norm, "MODEL.RETINANET.USE_GN",
              "MODEL.USE_GN");
  refuse_both(model.box_head.frozen_norm && model.box_head.group_norm,
              "MODEL.ROI_BOX_HEAD.USE_FROZEN_BN", "USE_GN");
  refuse_both(model.mask_head.frozen_norm && model.mask_head.group_norm,
              "MODEL.ROI_MASK_HEAD.USE_FROZEN_BN", "USE_GN");
  if (model.box_head.frozen_norm && model.box_head.extractor != "FPNXconv1fcFeatureExtractor") {
    throw InputError(
        "{} is True, but {} has no convolutions.\nSet it to False, or FEATURE_EXTRACTOR to FPNXconv1fcFeatureExtractor.",
        config.cite("MODEL.ROI_BOX_HEAD.USE_FROZEN_BN"), model.box_head.extractor);
  }
}

void check_body(const Config& config) {
  if (!config.model.has_basic_blocks() || config.model.resnet.groups == 1) return;
  throw InputError(
      "{} is {}, but {} has no grouped convolutions.\nSet it to 1, or choose R-50 or deeper.",
      config.cite("MODEL.RESNETS.NUM_GROUPS"), config.model.resnet.groups, config.model.body);
}

void check_scale_jitter(const Config& config) {
  const std::vector<double>& range = config.input.scale_jitter;
  if (range.empty() || (range.size() == 2 && range[0] <= range[1])) return;
  throw InputError("{} is ({}).\nGive the least factor and then the greatest, as (0.1, 2.0).",
                   config.cite("INPUT.SCALE_JITTER"), fmt::join(range, ", "));
}

void check_schedule(const Config& config) {
  const auto check = [&](const char* key, const std::vector<double>& points, bool in_updates) {
    const auto is_share = [](double point) { return point > 0 && point < 1; };
    const auto is_whole = [](double point) { return point == std::floor(point); };
    const bool alike = !in_updates || std::ranges::all_of(points, is_share) ||
                       std::ranges::all_of(points, is_whole);
    if (alike && std::ranges::is_sorted(points)) return;
    throw InputError("{} is ({}).\n{}", config.cite(key), fmt::join(points, ", "),
                     alike ? "Put the steps in ascending order."
                           : "Give either whole numbers of updates, or shares of the run below 1.");
  };
  check("SOLVER.STEPS", config.solver.schedule.steps, true);
  check("SOLVER.WARMUP_ITERS", {config.solver.schedule.warmup_updates}, true);
  check("SOLVER.STEP_EPOCHS", config.solver.epochs.steps, false);
}

void check_shapes(const Config& config) {
  const auto fits_pyramid = [](double side) { return std::fmod(side, 32) == 0; };
  for (const std::vector<double>& shape : config.input.padded_shapes) {
    if (shape.size() == 2 && std::ranges::all_of(shape, fits_pyramid)) continue;
    throw InputError(
        "{} has ({}).\nGive pairs of a height and a width, each a multiple of 32, as ((800, 1344), (1344, 800), (1344, 1344)).",
        config.cite("INPUT.PAD_TO_SHAPES"), fmt::join(shape, ", "));
  }
  if (!config.model.cuda_graphs) return;
  if (config.input.padded_shapes.empty()) {
    throw InputError(
        "{} is True, but a graph needs a fixed shape.\nSet INPUT.PAD_TO_SHAPES, as ((800, 1344), (1344, 800), (1344, 1344)).",
        config.cite("MODEL.CUDA_GRAPHS"));
  }
  const ResNetOptions& body = config.model.resnet;
  if (body.stem.ends_with("WithBatchNorm") || body.block.ends_with("WithBatchNorm")) {
    throw InputError(
        "{} is True, but batch norm that trains cannot be replayed.\nSet it to False, or use frozen batch norm or GroupNorm.",
        config.cite("MODEL.CUDA_GRAPHS"));
  }
}

/// COCO's 81 is what the older frameworks save for the detector that is not in use.
void warn_of_misplaced_classes(const Config& config, const std::string& key,
                               std::optional<int> classes) {
  if (classes.value_or(81) == 81 || classes == config.model.classes()) return;
  log::warn("{} has no effect on this detector, whose class count is {}.", config.cite(key),
            config.model.classes_key());
}

void check_rcnn(const Config& config) {
  const ModelOptions& model = config.model;
  const auto refuse_if = [&](bool set, const std::string& key) {
    if (!set) return;
    throw InputError(
        "{} is for a dense detector, but RETINANET_ON is not set.\nSet MODEL.RETINANET_ON True, or remove the key.",
        config.cite(key));
  };
  refuse_if(model.architecture == "RetinaNet", "MODEL.META_ARCHITECTURE");
  refuse_if(model.body.ends_with("-RETINANET"), "MODEL.BACKBONE.CONV_BODY");
  refuse_if(model.dense.free_anchor.on, "FREEANCHOR.FREEANCHOR_ON");
  refuse_if(model.dense.group_norm, "MODEL.USE_GN");
  if (model.rpn_only) {
    throw InputError(
        "{} is True, but Goshawk does not support training the RPN alone.\nRemove the key.",
        config.cite("MODEL.RPN_ONLY"));
  }
  check_anchors(config);
  check_matcher(config, "MODEL.RPN", model.rpn.matcher);
  check_matcher(config, "MODEL.ROI_HEADS", model.box_head.matcher);
  check_pooler(config, "MODEL.ROI_BOX_HEAD", model.box_head.pooler);
  if (model.masks) check_mask_head(config);
  warn_of_misplaced_classes(config, "MODEL.RETINANET.NUM_CLASSES", model.dense.classes);
}

void check_dense_detector(const Config& config) {
  const ModelOptions& model = config.model;
  if (model.masks) {
    throw InputError(
        "{} is True, but Goshawk does not support masks in a dense detector.\nSet it to False, or use a Mask R-CNN recipe.",
        config.cite("MODEL.MASK_ON"));
  }
  if (!model.body.ends_with("-RETINANET")) {
    throw InputError(
        "{0} is {1}, but MODEL.RETINANET_ON needs the levels P3 to P7.\nSet it to {1}-RETINANET.",
        config.cite("MODEL.BACKBONE.CONV_BODY"), model.body);
  }
  check_strides(config, "MODEL.RETINANET.ANCHOR_STRIDES", model.dense.strides, kDenseStrides);
  check_matcher(config, "MODEL.RETINANET", model.dense.loss.matcher);
  warn_of_misplaced_classes(config, "MODEL.ROI_BOX_HEAD.NUM_CLASSES", model.box_head.classes);
}

}  // namespace

void derive_settings(Config& config) {
  ModelOptions& model = config.model;
  const auto chosen = static_cast<Conventions>(
      std::ranges::find(kConventionNames, model.framework) - kConventionNames.begin());
  for (Conventions* copy :
       {&model.conventions, &model.rpn.anchors.conventions, &model.rpn.proposals.conventions,
        &model.box_head.conventions, &model.box_head.pooler.conventions,
        &model.mask_head.conventions, &model.mask_head.pooler.conventions,
        &model.dense.selection.conventions, &config.input.conventions})
    *copy = chosen;
  if (model.has_basic_blocks() && !config.origins.contains("MODEL.RESNETS.RES2_OUT_CHANNELS"))
    model.resnet.first_stage_channels = 64;
  if (model.cuda_graphs) model.replayed_shapes = config.input.padded_shapes;
  if (model.dense.on || config.origins.contains("MODEL.RPN.ANCHOR_STRIDE")) return;
  model.rpn.anchors.strides.assign(kRcnnStrides.begin(), kRcnnStrides.end());
}

void check_pixel_range(const Config& config) {
  const std::vector<double>& range = config.input.deep_range;
  if (range.empty() || (range.size() == 2 && range[0] < range[1])) return;
  throw InputError("{} is ({}).\nGive the value of black and then that of white, as (0, 4095).",
                   config.cite("INPUT.PIXEL_RANGE"), fmt::join(range, ", "));
}

void check_model(const Config& config) {
  (config.model.dense.on ? check_dense_detector : check_rcnn)(config);
  check_body(config);
  check_norms(config);
  check_group_norm(config);
}

void check_consistency(const Config& config) {
  check_scale_jitter(config);
  check_schedule(config);
  check_shapes(config);
  check_pixel_range(config);
}

}  // namespace goshawk::config
