#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"
#include "goshawk/weights/detectron2_config.h"
#include "goshawk/weights/detectron2_keys.h"

namespace goshawk::detectron2 {
namespace {

/// detectron2's keys, with canonical values, for all our settings.
class Description {
 public:
  Description(const Settings& settings, int classes)
      : ours_(canonical(settings)), dense_(is_on("MODEL.RETINANET_ON")) {
    require_backbone();
    if (!dense_) require_heads();
    keys = architecture_keys(ours_);
    keys["VERSION"] = "2";
    keys[dense_ ? "MODEL.RETINANET.NUM_CLASSES" : "MODEL.ROI_HEADS.NUM_CLASSES"] =
        fmt::to_string(classes);
    copy_values();
    add_pixels();
    add_backbone();
    if (dense_) {
      add_octaves();
    } else {
      add_rcnn();
    }
  }

  Settings keys;

 private:
  const std::string& at(const std::string& key) const { return ours_.at(key); }
  bool is_on(const std::string& key) const { return at(key) == "True"; }
  double number(const std::string& key) const { return parse_real(at(key)).value_or(0); }
  bool body_is(std::string_view ending) const {
    return at("MODEL.BACKBONE.CONV_BODY").ends_with(ending);
  }

  std::vector<double> numbers(const std::string& key) const {
    std::vector<double> values;
    for (const std::string& item : items_of(at(key)))
      values.push_back(parse_real(item).value_or(0));
    return values;
  }

  void require(const std::string& key, const std::string& value) const {
    if (at(key) != value) throw InputError("{} is {}, and it has only {}", key, at(key), value);
  }

  void warn_of(const std::string& key) const {
    log::warn("{} is {}, which detectron2 has no key for. Its results may differ a little.", key,
              at(key));
  }

  void require_backbone() const {
    const bool group_norm = at("MODEL.RESNETS.TRANS_FUNC").ends_with("GN");
    if (group_norm != at("MODEL.RESNETS.STEM_FUNC").ends_with("GN"))
      throw InputError("MODEL.RESNETS.STEM_FUNC and TRANS_FUNC have different norms");
    if (group_norm || std::ranges::any_of(ours_, [](const auto& entry) {
          return entry.first.ends_with(".USE_GN") && entry.second == "True";
        })) {
      require("MODEL.GROUP_NORM.NUM_GROUPS", "32");
      require("MODEL.GROUP_NORM.EPSILON", "1e-05");
    }
    if (dense_ || body_is("-FPN")) require("MODEL.FPN.USE_RELU", "False");
    if (!dense_) return;
    require("MODEL.USE_GN", "False");
    require("MODEL.RETINANET.USE_GN", "False");
    require("MODEL.RETINANET.USE_C5", "True");
  }

  void require_heads() const {
    require("MODEL.RPN_ONLY", "False");
    if (body_is("-C4")) {
      require("MODEL.ROI_BOX_HEAD.FEATURE_EXTRACTOR", "ResNet50Conv5ROIFeatureExtractor");
      require("MODEL.RESNETS.RES5_DILATION", "1");
      require("MODEL.KEYPOINT_ON", "False");
    } else if (at("MODEL.ROI_BOX_HEAD.FEATURE_EXTRACTOR") == "FPNXconv1fcFeatureExtractor") {
      require("MODEL.ROI_BOX_HEAD.DILATION", "1");
    } else {
      require("MODEL.ROI_BOX_HEAD.FEATURE_EXTRACTOR", "FPN2MLPFeatureExtractor");
      require("MODEL.ROI_BOX_HEAD.USE_GN", "False");
    }
    const std::string& scales = at("MODEL.ROI_BOX_HEAD.POOLER_SCALES");
    if (is_on("MODEL.KEYPOINT_ON")) require("MODEL.ROI_KEYPOINT_HEAD.POOLER_SCALES", scales);
    if (!is_on("MODEL.MASK_ON")) return;
    require("MODEL.ROI_MASK_HEAD.PREDICTOR", "MaskRCNNC4Predictor");
    require("MODEL.ROI_MASK_HEAD.SHARE_BOX_FEATURE_EXTRACTOR", body_is("-C4") ? "True" : "False");
    if (body_is("-C4")) return;
    require("MODEL.ROI_MASK_HEAD.POOLER_SCALES", scales);
    require("MODEL.ROI_MASK_HEAD.DILATION", "1");
    const std::vector<double> widths = numbers("MODEL.ROI_MASK_HEAD.CONV_LAYERS");
    require("MODEL.ROI_MASK_HEAD.CONV_LAYERS",
            fmt::format("{}", std::vector(widths.size(), widths.front())));
  }

  void copy_values() {
    constexpr const char* kNoLimit = "1000000";
    for (const SameValue& same : same_values()) {
      if (!is_in_use(same.theirs, ours_)) continue;
      const std::string key(same.ours);
      const bool skips_nms =
          same.theirs.find("NMS_THRESH") != std::string_view::npos && number(key) <= 0;
      keys[std::string(same.theirs)] = skips_nms ? "1" : at(key);
    }
    const std::string limit =
        dense_ ? "TEST.DETECTIONS_PER_IMG" : "MODEL.ROI_HEADS.DETECTIONS_PER_IMG";
    keys["TEST.DETECTIONS_PER_IMAGE"] = number(limit) > 0 ? at(limit) : kNoLimit;
  }

  void add_pixels() {
    keys["INPUT.FORMAT"] = is_on("INPUT.TO_BGR255") ? "BGR" : "RGB";
    if (is_on("INPUT.TO_BGR255")) return;
    for (const std::string key : {"PIXEL_MEAN", "PIXEL_STD"}) {
      std::vector<double> values = numbers("INPUT." + key);
      for (double& value : values) value *= 255;
      keys["MODEL." + key] = fmt::format("[{:.12g}]", fmt::join(values, ", "));
    }
  }

  void add_backbone() {
    const bool pyramid = keys.contains("MODEL.FPN.IN_FEATURES");
    keys["MODEL.RESNETS.STRIDE_IN_1X1"] = at("MODEL.RESNETS.STRIDE_IN_1X1");
    keys["MODEL.RESNETS.RES5_DILATION"] = at("MODEL.RESNETS.C5_DILATION");
    keys["MODEL.RESNETS.OUT_FEATURES"] =
        keys.at(pyramid ? "MODEL.FPN.IN_FEATURES" : "MODEL.RPN.IN_FEATURES");
    if (pyramid) keys["MODEL.FPN.FUSE_TYPE"] = at("MODEL.FPN.FUSE_TYPE");
    if (number("DATALOADER.SIZE_DIVISIBILITY") > (pyramid ? 32 : 1))
      warn_of("DATALOADER.SIZE_DIVISIBILITY");
  }

  void add_octaves() {
    const auto count = static_cast<int>(number("MODEL.RETINANET.SCALES_PER_OCTAVE"));
    std::vector<std::vector<double>> sizes;
    for (const double base : numbers("MODEL.RETINANET.ANCHOR_SIZES")) {
      std::vector<double>& level = sizes.emplace_back();
      for (int i = 0; i < count; ++i) {
        level.push_back(base *
                        std::pow(number("MODEL.RETINANET.OCTAVE"), static_cast<double>(i) / count));
      }
    }
    keys["MODEL.ANCHOR_GENERATOR.SIZES"] = fmt::format("{}", sizes);
    keys["MODEL.ANCHOR_GENERATOR.ASPECT_RATIOS"] = "[" + at("MODEL.RETINANET.ASPECT_RATIOS") + "]";
    if (number("MODEL.RETINANET.MIN_SIZE") > 0) warn_of("MODEL.RETINANET.MIN_SIZE");
  }

  void add_proposals() {
    std::vector<std::string> levels;
    for (const std::string& level : items_of(at("MODEL.RPN.ANCHOR_SIZES")))
      levels.push_back(fmt::to_string(fmt::join(items_of(level), ", ")));
    keys["MODEL.ANCHOR_GENERATOR.SIZES"] =
        fmt::format("[[{}]]", fmt::join(levels, body_is("-FPN") ? "], [" : ", "));
    keys["MODEL.ANCHOR_GENERATOR.ASPECT_RATIOS"] = "[" + at("MODEL.RPN.ASPECT_RATIOS") + "]";

    // It has one cap, over all levels, and a least side in whole pixels.
    const std::string of_level = "MODEL.RPN.POST_NMS_TOP_N_TEST";
    const std::string cap = body_is("-FPN") ? "MODEL.RPN.FPN_POST_NMS_TOP_N_TEST" : of_level;
    keys["MODEL.RPN.POST_NMS_TOPK_TEST"] = at(cap);
    if (number(of_level) < std::min(number(cap), number("MODEL.RPN.PRE_NMS_TOP_N_TEST")))
      warn_of(of_level);
    const double least = number("MODEL.RPN.MIN_SIZE");
    keys["MODEL.PROPOSAL_GENERATOR.MIN_SIZE"] = fmt::to_string(std::floor(least));
    if (least != std::floor(least)) warn_of("MODEL.RPN.MIN_SIZE");
    keys["MODEL.RPN.PRE_NMS_TOPK_TRAIN"] = at("MODEL.RPN.PRE_NMS_TOP_N_TRAIN");
    keys["MODEL.RPN.POST_NMS_TOPK_TRAIN"] = at(
        body_is("-FPN") ? "MODEL.RPN.FPN_POST_NMS_TOP_N_TRAIN" : "MODEL.RPN.POST_NMS_TOP_N_TRAIN");
  }

  void add_rcnn() {
    add_proposals();
    std::vector<std::string> levels = items_of(keys.at("MODEL.RPN.IN_FEATURES"));
    levels.resize(items_of(at("MODEL.ROI_BOX_HEAD.POOLER_SCALES")).size());
    keys["MODEL.ROI_HEADS.IN_FEATURES"] = fmt::format("[{}]", fmt::join(levels, ", "));
    keys["MODEL.ROI_BOX_HEAD.CLS_AGNOSTIC_BBOX_REG"] = at("MODEL.CLS_AGNOSTIC_BBOX_REG");
    for (const std::string head : {"BOX", "MASK", "KEYPOINT"}) {
      const std::string key = "MODEL.ROI_" + head + "_HEAD.POOLER_TYPE";
      if (is_in_use(key, ours_)) keys[key] = at(key) == "auto" ? "ROIAlignV2" : at(key);
    }
  }

  Settings ours_;
  bool dense_;
};

/// yacs refuses a whole number where its default is a float.
std::string spelled(const std::string& key, const std::string& value) {
  if (value.empty()) return R"("")";
  const bool is_float = key.find("_THRESH") != std::string::npos || key.ends_with(".OFFSET");
  return is_float && parse_integer(value) ? value + ".0" : value;
}

}  // namespace

std::string config_yaml(const Settings& settings, int classes,
                        const std::filesystem::path& weights) {
  Settings keys = Description(settings, classes).keys;
  keys["MODEL.WEIGHTS"] = json_string(weights.string());
  std::string yaml;
  std::string previous;
  for (const auto& [key, value] : keys) {
    size_t start = 0;
    size_t indent = 0;
    for (size_t dot = key.find('.'); dot != std::string::npos; dot = key.find('.', start)) {
      if (!previous.starts_with(key.substr(0, dot + 1)))
        yaml += fmt::format("{:{}}{}:\n", "", indent, key.substr(start, dot - start));
      indent += 2;
      start = dot + 1;
    }
    yaml += fmt::format("{:{}}{}: {}\n", "", indent, key.substr(start), spelled(key, value));
    previous = key;
  }
  return yaml;
}

}  // namespace goshawk::detectron2
