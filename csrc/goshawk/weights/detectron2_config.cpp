#include "goshawk/weights/detectron2_config.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "goshawk/base/log.h"
#include "goshawk/base/text.h"
#include "goshawk/weights/detectron2_keys.h"

namespace goshawk::detectron2 {
namespace {

constexpr const char* kSizes = "MODEL.ANCHOR_GENERATOR.SIZES";
constexpr const char* kRatios = "MODEL.ANCHOR_GENERATOR.ASPECT_RATIOS";

void refuse_unknown_keys(const ConfigFile& config) {
  for (const auto& [key, value] : config.values()) {
    if (is_known(key)) continue;
    if (key.starts_with("MODEL.") || key.starts_with("INPUT.") || key.starts_with("TEST.")) {
      config.refuse(
          key, "detectron2 has no such key. Remove it if it does not change the model's results");
    }
    log::warn("{}, but detectron2 has no such key, and it is not read.", config.cite(key));
  }
}

void require_supported_heads(const ConfigFile& config) {
  config.require_one_of("MODEL.PROPOSAL_GENERATOR.NAME", {"RPN"});
  config.require_one_of("MODEL.LOAD_PROPOSALS", {"False"});
  config.require_one_of("MODEL.RPN.HEAD_NAME", {"StandardRPNHead"});
  config.require_one_of("MODEL.ROI_HEADS.NAME", {"StandardROIHeads", "Res5ROIHeads"});
  config.require_one_of("MODEL.ROI_BOX_HEAD.USE_SIGMOID_CE", {"False"});
  const bool is_c4 = config.text("MODEL.ROI_HEADS.NAME", "") == "Res5ROIHeads";
  if (!is_c4) config.require_one_of("MODEL.ROI_BOX_HEAD.NAME", {"FastRCNNConvFCHead"});
  if (const std::string convs = config.text("MODEL.ROI_BOX_HEAD.NUM_CONV", "");
      !is_c4 && !convs.empty())
    config.require_one_of("MODEL.ROI_BOX_HEAD.NUM_FC", {convs == "0" ? "2" : "1"});
  if (config.text("MODEL.KEYPOINT_ON", "") == "True")
    config.require_one_of("MODEL.ROI_KEYPOINT_HEAD.NAME", {"KRCNNConvDeconvUpsampleHead"});
  if (config.text("MODEL.MASK_ON", "") != "True") return;
  config.require_one_of("MODEL.ROI_MASK_HEAD.NAME", {"MaskRCNNConvUpsampleHead"});
  if (is_c4) config.require_one_of("MODEL.ROI_MASK_HEAD.NUM_CONV", {"0"});
  if (!is_c4 && config.text("MODEL.ROI_MASK_HEAD.NUM_CONV", "") == "0")
    config.refuse("MODEL.ROI_MASK_HEAD.NUM_CONV", "Goshawk needs at least one");
}

/// Reads a config against the model that its weights fill.
class Translation {
 public:
  Translation(const ConfigFile& config, const Settings& architecture)
      : config_(config), model_(canonical(architecture)) {
    switch_off_heads();
    require_same_architecture();
    copy_values();
    read_pixels();
    read_choices();
    read_anchors();
    if (!is_dense()) read_levels();
  }

  Settings settings;

 private:
  bool is_dense() const { return model_.contains("MODEL.RETINANET_ON"); }
  bool body_is(std::string_view ending) const {
    return model_.at("MODEL.BACKBONE.CONV_BODY").ends_with(ending);
  }
  bool states(std::string_view key) const { return config_.has(key) && is_in_use(key, model_); }

  /// detectron2 then leaves the head's tensors unused.
  void switch_off_heads() {
    for (const std::string key : {"MODEL.MASK_ON", "MODEL.KEYPOINT_ON"}) {
      if (config_.text(key, "") == "False") settings[key] = model_[key] = "False";
    }
  }

  /// The config's value, as `architecture_keys` would spell it.
  std::string comparable(const std::string& key, const std::string& otherwise) const {
    std::string value = config_.text(key, otherwise);
    // In inference, every kind of batch norm is frozen.
    if (key.ends_with(".NORM") && value.find("BN") != std::string::npos) return "FrozenBN";
    if (key.ends_with(".NORM") && value == "None") return "";
    if (key != "MODEL.RPN.CONV_DIMS") return value;
    std::vector<std::string> widths = items_of(value);
    std::ranges::replace(widths, model_.at("MODEL.RESNETS.BACKBONE_OUT_CHANNELS"), "-1");
    return fmt::format("[{}]", fmt::join(widths, ", "));
  }

  void require_same_architecture() const {
    for (const auto& [key, value] : architecture_keys(model_)) {
      if (comparable(key, value) == value) continue;
      config_.refuse(key, fmt::format("Goshawk can run these weights only with {}",
                                      value.empty() ? "none" : value));
    }
  }

  void copy_values() {
    for (const auto& [theirs, ours, kind] : same_values()) {
      if (!states(theirs)) continue;
      settings[std::string(ours)] = kind == SameValue::Kind::kNumbers
                                        ? fmt::format("{}", config_.numbers(theirs))
                                        : fmt::to_string(config_.number(theirs));
      // Here 0 would switch these off. There it suppresses all, or leaves images at their size.
      const bool is_special = theirs.find("NMS_THRESH") != std::string_view::npos ||
                              theirs == "INPUT.MIN_SIZE_TEST" || theirs.starts_with("TEST.");
      if (is_special && config_.number(theirs) <= 0)
        config_.refuse(theirs, "Goshawk needs it above 0");
    }
    // Training at each image's own size leaves inference as it is.
    if (config_.has("INPUT.MIN_SIZE_TRAIN") &&
        std::ranges::min(config_.numbers("INPUT.MIN_SIZE_TRAIN")) <= 0)
      settings.erase("INPUT.MIN_SIZE_TRAIN");
  }

  void read_pixels() {
    config_.require_one_of("INPUT.FORMAT", {"BGR", "RGB"});
    if (config_.text("INPUT.FORMAT", "") != "RGB") return;
    settings["INPUT.TO_BGR255"] = "False";  // which also divides by 255
    for (const auto& [key, usual] : {std::pair("PIXEL_MEAN", std::vector{103.53, 116.28, 123.675}),
                                     {"PIXEL_STD", {1, 1, 1}}}) {
      const std::string theirs = fmt::format("MODEL.{}", key);
      std::vector<double> values = config_.has(theirs) ? config_.numbers(theirs) : usual;
      for (double& value : values) value /= 255;
      settings[fmt::format("INPUT.{}", key)] = fmt::format("{}", values);
    }
  }

  void read_choices() {
    const auto copy = [&](const std::string& key, const std::vector<std::string>& choices) {
      if (!states(key)) return;
      config_.require_one_of(key, choices);
      const std::string value = config_.text(key, "");
      settings[key] = value == "ROIAlignV2" ? "auto" : value;
    };
    copy("MODEL.RESNETS.STRIDE_IN_1X1", {"True", "False"});
    copy("MODEL.FPN.FUSE_TYPE", {"sum", "avg"});
    for (const std::string head : {"BOX", "MASK", "KEYPOINT"})
      copy("MODEL.ROI_" + head + "_HEAD.POOLER_TYPE", {"ROIAlignV2", "ROIAlign"});
    for (const auto& [head, zoom] :
         {std::pair("MODEL.ROI_MASK_HEAD.", 2), {"MODEL.ROI_KEYPOINT_HEAD.", 4}}) {
      if (const std::string side = fmt::format("{}POOLER_RESOLUTION", head); states(side))
        settings[fmt::format("{}RESOLUTION", head)] = fmt::to_string(zoom * config_.number(side));
    }
    if (body_is("-C4") && config_.has("MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION")) {
      settings["MODEL.ROI_MASK_HEAD.RESOLUTION"] =
          fmt::to_string(2 * std::ceil(config_.number("MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION") / 2));
    }
  }

  void read_anchors() {
    const size_t levels = is_dense() || body_is("-FPN") ? 5 : 1;
    const std::string section = is_dense() ? "MODEL.RETINANET." : "MODEL.RPN.";
    if (config_.has(kRatios)) {
      const auto ratios = config_.lists(kRatios, levels);
      if (std::ranges::count(ratios, ratios.front()) != std::ssize(ratios))
        config_.refuse(kRatios, "Goshawk needs the same ratios on every level");
      settings[section + "ASPECT_RATIOS"] = fmt::format("{}", ratios.front());
    }
    if (!config_.has(kSizes)) return;
    const auto sizes = config_.lists(kSizes, levels);
    if (is_dense()) {
      read_octaves(sizes);
    } else {
      settings[section + "ANCHOR_SIZES"] = fmt::format("{}", sizes);
    }
  }

  void read_octaves(const std::vector<std::vector<double>>& sizes) {
    constexpr double kTolerance = 1e-5;
    const size_t count = sizes.front().size();
    const double step = count > 1 ? sizes.front()[1] / sizes.front()[0] : 2;
    std::vector<double> bases;
    for (const std::vector<double>& level : sizes) {
      const auto is_other_step = [&](double size, double next) {
        return !(std::abs(next / size / step - 1) < kTolerance);
      };
      if (level.size() != count || std::ranges::adjacent_find(level, is_other_step) != level.end())
        config_.refuse(kSizes, "Goshawk needs each level's sizes to grow by one common factor");
      bases.push_back(level.front());
    }
    settings["MODEL.RETINANET.ANCHOR_SIZES"] = fmt::format("{}", bases);
    settings["MODEL.RETINANET.SCALES_PER_OCTAVE"] = fmt::to_string(count);
    settings["MODEL.RETINANET.OCTAVE"] = fmt::format("{:.9g}", std::pow(step, count));
  }

  /// Those that the heads pool from.
  void read_levels() {
    const std::string key = "MODEL.ROI_HEADS.IN_FEATURES";
    std::vector<double> scales;
    if (body_is("-FPN") && config_.has(key)) {
      config_.require_one_of(
          key, {"[p2, p3, p4, p5]", "[p2]", "[p2, p3]", "[p2, p3, p4]", "[p2, p3, p4, p5, p6]"});
      for (size_t i = 0; i < items_of(config_.text(key, "")).size(); ++i)
        scales.push_back(0.25 / (1 << i));
    } else if (!body_is("-FPN")) {
      config_.require_one_of(key, {body_is("-C4") ? "[res4]" : "[res5]"});
    }
    if (const std::string dilation = "MODEL.RESNETS.RES5_DILATION";
        body_is("-C5") && config_.has(dilation)) {
      config_.require_one_of(dilation, {"1", "2"});
      settings["MODEL.RESNETS.C5_DILATION"] = config_.text(dilation, "");
      scales = {config_.number(dilation) / 32};
    }
    if (scales.empty()) return;
    for (const std::string head : {"BOX", "MASK", "KEYPOINT"})
      settings["MODEL.ROI_" + head + "_HEAD.POOLER_SCALES"] = fmt::format("{}", scales);
  }

  const ConfigFile& config_;
  Settings model_;
};

}  // namespace

void require_supported(const ConfigFile& config) {
  config.require_one_of("VERSION", {"2"});
  config.require_one_of("MODEL.META_ARCHITECTURE", {"GeneralizedRCNN", "RetinaNet"});
  config.require_one_of("MODEL.BACKBONE.NAME",
                        {"build_resnet_fpn_backbone", "build_retinanet_resnet_fpn_backbone",
                         "build_resnet_backbone"});
  config.require_one_of("MODEL.ANCHOR_GENERATOR.NAME", {"DefaultAnchorGenerator"});
  if (config.text("MODEL.BACKBONE.NAME", "").find("_fpn_") != std::string::npos)
    config.require_one_of("MODEL.RESNETS.RES5_DILATION", {"1"});
  if (config.text("MODEL.META_ARCHITECTURE", "") == "RetinaNet") {
    config.require_one_of("MODEL.RETINANET.NORM", {"", "None"});
    config.require_one_of("MODEL.FPN.IN_FEATURES", {"[res3, res4, res5]"});
  } else {
    require_supported_heads(config);
    if (config.text("MODEL.BACKBONE.NAME", "") == "build_resnet_fpn_backbone")
      config.require_one_of("MODEL.FPN.IN_FEATURES", {"[res2, res3, res4, res5]"});
  }
  refuse_unknown_keys(config);
  if (config.text("TEST.AUG.ENABLED", "") == "True") {
    log::warn("{}, but only one view is tested. TEST.BBOX_AUG pools several.",
              config.cite("TEST.AUG.ENABLED"));
  }
}

Settings settings_from(const ConfigFile& config, const Settings& architecture, int classes) {
  const char* const count = architecture.contains("MODEL.RETINANET_ON")
                                ? "MODEL.RETINANET.NUM_CLASSES"
                                : "MODEL.ROI_HEADS.NUM_CLASSES";
  if (config.has(count) && config.number(count) != classes)
    log::warn("{}, but the weights have {} classes, and stand.", config.cite(count), classes);
  return Translation(config, architecture).settings;
}

}  // namespace goshawk::detectron2
