#include "goshawk/config/consistency.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "goshawk/base/error.h"

namespace goshawk::config {
namespace {

constexpr std::array kPyramidStrides = {4, 8, 16, 32, 64};
constexpr std::array kPooledScales = {0.25, 0.125, 0.0625, 0.03125, 0.015625};

void check_matcher(const Config& config, const std::string& section,
                   const MatcherOptions& matcher) {
  if (matcher.background_iou <= matcher.foreground_iou) return;
  throw InputError("{} is {}, above FG_IOU_THRESHOLD, {}.\nLower the first or raise the second.",
                   config.cite(section + ".BG_IOU_THRESHOLD"), matcher.background_iou,
                   matcher.foreground_iou);
}

void check_anchors(const Config& config) {
  const AnchorOptions& anchors = config.model.rpn.anchors;
  if (!std::ranges::equal(anchors.strides, kPyramidStrides)) {
    throw InputError("{} is ({}), but the pyramid's strides are ({}).\nSet it to those.",
                     config.cite("MODEL.RPN.ANCHOR_STRIDE"), fmt::join(anchors.strides, ", "),
                     fmt::join(kPyramidStrides, ", "));
  }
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

void check_schedule(const Config& config) {
  const std::vector<int>& steps = config.solver.schedule.steps;
  if (std::ranges::is_sorted(steps)) return;
  throw InputError("{} is ({}).\nPut the steps in ascending order.", config.cite("SOLVER.STEPS"),
                   fmt::join(steps, ", "));
}

}  // namespace

void check_consistency(const Config& config) {
  check_anchors(config);
  check_matcher(config, "MODEL.RPN", config.model.rpn.matcher);
  check_matcher(config, "MODEL.ROI_HEADS", config.model.box_head.matcher);
  check_pooler(config, "MODEL.ROI_BOX_HEAD", config.model.box_head.pooler);
  if (config.model.masks) check_mask_head(config);
  check_group_norm(config);
  check_schedule(config);
}

}  // namespace goshawk::config
