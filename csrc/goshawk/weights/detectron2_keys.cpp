#include "goshawk/weights/detectron2_keys.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "goshawk/base/text.h"
#include "goshawk/base/yaml.h"

namespace goshawk::detectron2 {
namespace {

/// yacs takes text that is a Python literal, such as "(640, 800)", for that value.
std::string canonical_text(const std::string& text) {
  constexpr size_t kLongestLiteral = 1000;
  if (const auto number = parse_real(text)) return fmt::to_string(*number);
  if (bool flag = false; text.size() > 1 && YAML::convert<bool>::decode(YAML::Node(text), flag))
    return flag ? "True" : "False";
  if (text.size() > kLongestLiteral || !(text.starts_with('(') || text.starts_with('[')))
    return text;
  std::string list = text;
  std::ranges::replace(list, '(', '[');
  std::ranges::replace(list, ')', ']');
  try {
    const YAML::Node node = YAML::Load(list);
    // An alias could make the list its own item.
    return node.IsSequence() && list.find('*') == std::string::npos ? canonical(node) : text;
  } catch (const YAML::Exception&) {
    return text;
  }
}

struct KeyGroup {
  std::string_view section;
  std::string_view keys;  // with spaces around each
};

/// Followed or refused, beside those of `same_values`.
constexpr auto kOfInference = std::to_array<KeyGroup>(
    {{"", " VERSION "},
     {"INPUT", " FORMAT "},
     {"MODEL", " META_ARCHITECTURE MASK_ON KEYPOINT_ON LOAD_PROPOSALS "},
     {"MODEL.ANCHOR_GENERATOR", " NAME SIZES ASPECT_RATIOS "},
     {"MODEL.BACKBONE", " NAME "},
     {"MODEL.FPN", " IN_FEATURES OUT_CHANNELS NORM FUSE_TYPE "},
     {"MODEL.PROPOSAL_GENERATOR", " NAME "},
     {"MODEL.RESNETS",
      " DEPTH NORM NUM_GROUPS WIDTH_PER_GROUP STEM_OUT_CHANNELS RES2_OUT_CHANNELS STRIDE_IN_1X1"
      " RES5_DILATION DEFORM_ON_PER_STAGE DEFORM_MODULATED DEFORM_NUM_GROUPS "},
     {"MODEL.RETINANET", " NUM_CLASSES IN_FEATURES NUM_CONVS NORM "},
     {"MODEL.ROI_BOX_HEAD",
      " NAME POOLER_TYPE NUM_FC FC_DIM NUM_CONV CONV_DIM NORM CLS_AGNOSTIC_BBOX_REG"
      " USE_SIGMOID_CE "},
     {"MODEL.ROI_HEADS", " NAME NUM_CLASSES IN_FEATURES "},
     {"MODEL.ROI_KEYPOINT_HEAD", " NAME POOLER_TYPE CONV_DIMS NUM_KEYPOINTS "},
     {"MODEL.ROI_MASK_HEAD", " NAME POOLER_TYPE NUM_CONV CONV_DIM NORM CLS_AGNOSTIC_MASK "},
     {"MODEL.RPN", " HEAD_NAME IN_FEATURES CONV_DIMS "}});

/// No model that Goshawk accepts reads these in inference.
constexpr auto kWithoutEffect = std::to_array<KeyGroup>(
    {{"", " OUTPUT_DIR SEED CUDNN_BENCHMARK FLOAT32_PRECISION VIS_PERIOD "},
     {"INPUT", " MIN_SIZE_TRAIN_SAMPLING RANDOM_FLIP MASK_FORMAT "},
     {"INPUT.CROP", " ENABLED TYPE SIZE "},
     {"MODEL", " DEVICE WEIGHTS "},
     {"MODEL.ANCHOR_GENERATOR", " ANGLES "},
     {"MODEL.BACKBONE", " FREEZE_AT "},
     {"MODEL.RESNETS", " OUT_FEATURES "},
     {"MODEL.RETINANET",
      " IOU_THRESHOLDS IOU_LABELS PRIOR_PROB FOCAL_LOSS_GAMMA FOCAL_LOSS_ALPHA SMOOTH_L1_LOSS_BETA"
      " BBOX_REG_LOSS_TYPE "},
     {"MODEL.ROI_BOX_HEAD",
      " BBOX_REG_LOSS_TYPE BBOX_REG_LOSS_WEIGHT SMOOTH_L1_BETA TRAIN_ON_PRED_BOXES USE_FED_LOSS"
      " FED_LOSS_FREQ_WEIGHT_POWER FED_LOSS_NUM_CLASSES "},
     {"MODEL.ROI_HEADS",
      " IOU_THRESHOLDS IOU_LABELS BATCH_SIZE_PER_IMAGE POSITIVE_FRACTION PROPOSAL_APPEND_GT "},
     {"MODEL.ROI_KEYPOINT_HEAD",
      " MIN_KEYPOINTS_PER_IMAGE NORMALIZE_LOSS_BY_VISIBLE_KEYPOINTS LOSS_WEIGHT "},
     {"MODEL.RPN",
      " BOUNDARY_THRESH IOU_THRESHOLDS IOU_LABELS BATCH_SIZE_PER_IMAGE POSITIVE_FRACTION"
      " BBOX_REG_LOSS_TYPE BBOX_REG_LOSS_WEIGHT SMOOTH_L1_BETA LOSS_WEIGHT PRE_NMS_TOPK_TRAIN"
      " POST_NMS_TOPK_TRAIN "},
     {"TEST", " EXPECTED_RESULTS EVAL_PERIOD KEYPOINT_OKS_SIGMAS "},
     {"TEST.AUG", " ENABLED MIN_SIZES MAX_SIZE FLIP "},
     {"TEST.PRECISE_BN", " ENABLED NUM_ITER "}});

/// Nor any key of these. The last three are for models that are refused by their names.
constexpr auto kSectionsWithoutEffect = std::to_array<std::string_view>(
    {"DATALOADER.", "DATASETS.", "GLOBAL.", "SOLVER.", "MODEL.PANOPTIC_FPN.",
     "MODEL.ROI_BOX_CASCADE_HEAD.", "MODEL.SEM_SEG_HEAD."});

bool holds(std::span<const KeyGroup> groups, std::string_view key) {
  const size_t dot = key.rfind('.');
  const auto group = std::ranges::find(
      groups, dot == std::string_view::npos ? "" : key.substr(0, dot), &KeyGroup::section);
  return group != groups.end() &&
         group->keys.find(fmt::format(" {} ", key.substr(dot + 1))) != std::string_view::npos;
}

/// Our canonical settings, by their keys under MODEL.
struct Model {
  const Settings& settings;

  std::string operator[](const std::string& key) const {
    const auto found = settings.find("MODEL." + key);
    return found == settings.end() ? "" : found->second;
  }
  bool has(const std::string& key) const { return (*this)[key] == "True"; }
  bool body_has(std::string_view part) const {
    return (*this)["BACKBONE.CONV_BODY"].find(part) != std::string::npos;
  }
  std::string norm_of(const std::string& section) const {
    if (has(section + ".USE_GN")) return "GN";
    return has(section + ".USE_FROZEN_BN") ? "FrozenBN" : "";
  }
};

void add_backbone(const Model& ours, Settings& keys) {
  const std::string body = ours["BACKBONE.CONV_BODY"];
  const std::string depth = body.substr(2, body.find('-', 2) - 2);
  keys["RESNETS.DEPTH"] = depth;
  keys["RESNETS.NORM"] = ours["RESNETS.TRANS_FUNC"].ends_with("GN") ? "GN" : "FrozenBN";
  for (const std::string key : {"NUM_GROUPS", "STEM_OUT_CHANNELS", "RES2_OUT_CHANNELS"})
    keys["RESNETS." + key] = ours["RESNETS." + key];
  if (depth != "18" && depth != "34")
    keys["RESNETS.WIDTH_PER_GROUP"] = ours["RESNETS.WIDTH_PER_GROUP"];
  keys["RESNETS.DEFORM_ON_PER_STAGE"] = ours["RESNETS.STAGE_WITH_DCN"];
  if (ours["RESNETS.STAGE_WITH_DCN"].find("True") != std::string::npos) {
    keys["RESNETS.DEFORM_MODULATED"] = ours["RESNETS.WITH_MODULATED_DCN"];
    keys["RESNETS.DEFORM_NUM_GROUPS"] = ours["RESNETS.DEFORMABLE_GROUPS"];
  }
  keys["BACKBONE.NAME"] = "build_resnet_backbone";
  if (!ours.body_has("-FPN")) return;
  const bool dense = ours.has("RETINANET_ON");
  keys["BACKBONE.NAME"] =
      dense ? "build_retinanet_resnet_fpn_backbone" : "build_resnet_fpn_backbone";
  keys["FPN.IN_FEATURES"] = dense ? "[res3, res4, res5]" : "[res2, res3, res4, res5]";
  keys["FPN.OUT_CHANNELS"] = ours["RESNETS.BACKBONE_OUT_CHANNELS"];
  keys["FPN.NORM"] = ours.norm_of("FPN");
}

void add_rpn(const Model& ours, Settings& keys) {
  const std::string last_stage = ours.body_has("-C4") ? "[res4]" : "[res5]";
  keys["RPN.IN_FEATURES"] = ours.body_has("-FPN") ? "[p2, p3, p4, p5, p6]" : last_stage;
  keys["RPN.CONV_DIMS"] =
      fmt::format("{}", std::vector(parse_integer(ours["RPN.NUM_CONVS"]).value_or(1), -1));
}

void add_box_head(const Model& ours, Settings& keys) {
  keys["ROI_HEADS.NAME"] = ours.body_has("-C4") ? "Res5ROIHeads" : "StandardROIHeads";
  if (ours.body_has("-C4")) return;
  const bool convolves = ours["ROI_BOX_HEAD.FEATURE_EXTRACTOR"] == "FPNXconv1fcFeatureExtractor";
  keys["ROI_BOX_HEAD.NAME"] = "FastRCNNConvFCHead";
  keys["ROI_BOX_HEAD.POOLER_RESOLUTION"] = ours["ROI_BOX_HEAD.POOLER_RESOLUTION"];
  keys["ROI_BOX_HEAD.FC_DIM"] = ours["ROI_BOX_HEAD.MLP_HEAD_DIM"];
  keys["ROI_BOX_HEAD.NUM_FC"] = convolves ? "1" : "2";
  keys["ROI_BOX_HEAD.NUM_CONV"] = convolves ? ours["ROI_BOX_HEAD.NUM_STACKED_CONVS"] : "0";
  if (!convolves) return;
  keys["ROI_BOX_HEAD.CONV_DIM"] = ours["ROI_BOX_HEAD.CONV_HEAD_DIM"];
  keys["ROI_BOX_HEAD.NORM"] = ours.norm_of("ROI_BOX_HEAD");
}

void add_instance_heads(const Model& ours, Settings& keys) {
  keys["MASK_ON"] = ours.has("MASK_ON") ? "True" : "False";
  keys["KEYPOINT_ON"] = ours.has("KEYPOINT_ON") ? "True" : "False";
  if (ours.has("KEYPOINT_ON")) {
    keys["ROI_KEYPOINT_HEAD.CONV_DIMS"] = ours["ROI_KEYPOINT_HEAD.CONV_LAYERS"];
    keys["ROI_KEYPOINT_HEAD.NUM_KEYPOINTS"] = ours["ROI_KEYPOINT_HEAD.NUM_CLASSES"];
  }
  if (!ours.has("MASK_ON")) return;
  const std::vector<std::string> widths = items_of(ours["ROI_MASK_HEAD.CONV_LAYERS"]);
  keys["ROI_MASK_HEAD.CONV_DIM"] = widths.back();
  keys["ROI_MASK_HEAD.NUM_CONV"] = fmt::to_string(ours.body_has("-C4") ? 0 : widths.size());
  if (!ours.body_has("-C4")) keys["ROI_MASK_HEAD.NORM"] = ours.norm_of("ROI_MASK_HEAD");
}

}  // namespace

std::string canonical(const YAML::Node& value) {
  if (value.IsScalar()) return canonical_text(value.Scalar());
  if (!value.IsSequence()) return value.IsMap() ? "{...}" : "None";
  std::vector<std::string> items;
  for (const YAML::Node& item : value) items.push_back(canonical(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

Settings canonical(const Settings& settings) {
  Settings result;
  for (const auto& [key, value] : settings) {
    const bool quoted = value.size() > 1 && value.starts_with('"');
    result[key] = quoted ? value.substr(1, value.size() - 2) : canonical_text(value);
  }
  return result;
}

std::vector<std::string> items_of(const std::string& value) {
  if (!value.starts_with('[') || !value.ends_with(']')) return {value};
  std::vector<std::string> items;
  int depth = 0;
  for (const char letter : std::string_view(value).substr(1, value.size() - 2)) {
    if (items.empty() || (letter == ',' && depth == 0)) items.emplace_back();
    if (depth == 0 && (letter == ',' || letter == ' ')) continue;
    depth += static_cast<int>(letter == '[') - static_cast<int>(letter == ']');
    items.back() += letter;
  }
  return items;
}

const std::vector<SameValue>& same_values() {
  using enum SameValue::Kind;
  static const std::vector<SameValue> pairs = {
      {"INPUT.MIN_SIZE_TRAIN", "INPUT.MIN_SIZE_TRAIN", kNumbers},
      {"INPUT.MAX_SIZE_TRAIN", "INPUT.MAX_SIZE_TRAIN"},
      {"INPUT.MIN_SIZE_TEST", "INPUT.MIN_SIZE_TEST"},
      {"INPUT.MAX_SIZE_TEST", "INPUT.MAX_SIZE_TEST"},
      {"MODEL.PIXEL_MEAN", "INPUT.PIXEL_MEAN", kNumbers},
      {"MODEL.PIXEL_STD", "INPUT.PIXEL_STD", kNumbers},
      {"MODEL.ANCHOR_GENERATOR.OFFSET", "MODEL.ANCHOR_OFFSET"},
      {"MODEL.PROPOSAL_GENERATOR.MIN_SIZE", "MODEL.RPN.MIN_SIZE"},
      {"MODEL.RPN.BBOX_REG_WEIGHTS", "MODEL.RPN.BBOX_REG_WEIGHTS", kNumbers},
      {"MODEL.RPN.NMS_THRESH", "MODEL.RPN.NMS_THRESH"},
      {"MODEL.RPN.PRE_NMS_TOPK_TEST", "MODEL.RPN.PRE_NMS_TOP_N_TEST"},
      {"MODEL.RPN.POST_NMS_TOPK_TEST", "MODEL.RPN.POST_NMS_TOP_N_TEST"},
      {"MODEL.RPN.POST_NMS_TOPK_TEST", "MODEL.RPN.FPN_POST_NMS_TOP_N_TEST"},
      {"MODEL.ROI_HEADS.SCORE_THRESH_TEST", "MODEL.ROI_HEADS.SCORE_THRESH"},
      {"MODEL.ROI_HEADS.NMS_THRESH_TEST", "MODEL.ROI_HEADS.NMS"},
      {"MODEL.ROI_BOX_HEAD.BBOX_REG_WEIGHTS", "MODEL.ROI_HEADS.BBOX_REG_WEIGHTS", kNumbers},
      {"MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION", "MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION"},
      {"MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO", "MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO"},
      {"MODEL.ROI_MASK_HEAD.POOLER_RESOLUTION", "MODEL.ROI_MASK_HEAD.POOLER_RESOLUTION"},
      {"MODEL.ROI_MASK_HEAD.POOLER_SAMPLING_RATIO", "MODEL.ROI_MASK_HEAD.POOLER_SAMPLING_RATIO"},
      {"MODEL.ROI_KEYPOINT_HEAD.POOLER_RESOLUTION", "MODEL.ROI_KEYPOINT_HEAD.POOLER_RESOLUTION"},
      {"MODEL.ROI_KEYPOINT_HEAD.POOLER_SAMPLING_RATIO",
       "MODEL.ROI_KEYPOINT_HEAD.POOLER_SAMPLING_RATIO"},
      {"MODEL.RETINANET.SCORE_THRESH_TEST", "MODEL.RETINANET.INFERENCE_TH"},
      {"MODEL.RETINANET.NMS_THRESH_TEST", "MODEL.RETINANET.NMS_TH"},
      {"MODEL.RETINANET.TOPK_CANDIDATES_TEST", "MODEL.RETINANET.PRE_NMS_TOP_N"},
      {"MODEL.RETINANET.BBOX_REG_WEIGHTS", "MODEL.RETINANET.BOX_CODER_WEIGHTS", kNumbers},
      {"TEST.DETECTIONS_PER_IMAGE", "TEST.DETECTIONS_PER_IMG"},
      {"TEST.DETECTIONS_PER_IMAGE", "MODEL.ROI_HEADS.DETECTIONS_PER_IMG"}};
  return pairs;
}

bool is_in_use(std::string_view key, const Settings& ours) {
  const Model model{ours};
  if (key.starts_with("MODEL.FPN.")) return model.body_has("-FPN");
  if (key.starts_with("MODEL.RETINANET.")) return model.has("RETINANET_ON");
  if (key.starts_with("MODEL.ROI_MASK_HEAD.POOLER_") && model.body_has("-C4")) return false;
  if (key.starts_with("MODEL.ROI_MASK_HEAD.")) return model.has("MASK_ON");
  if (key.starts_with("MODEL.ROI_KEYPOINT_HEAD.")) return model.has("KEYPOINT_ON");
  return !model.has("RETINANET_ON") ||
         !(key.starts_with("MODEL.ROI_") || key.starts_with("MODEL.RPN.") ||
           key.starts_with("MODEL.PROPOSAL_GENERATOR."));
}

Settings architecture_keys(const Settings& ours) {
  const Model model{ours};
  Settings keys;
  add_backbone(model, keys);
  if (model.has("RETINANET_ON")) {
    keys["META_ARCHITECTURE"] = "RetinaNet";
    keys["RETINANET.IN_FEATURES"] = "[p3, p4, p5, p6, p7]";
    keys["RETINANET.NUM_CONVS"] = model["RETINANET.NUM_CONVS"];
  } else {
    keys["META_ARCHITECTURE"] = "GeneralizedRCNN";
    add_rpn(model, keys);
    add_box_head(model, keys);
    add_instance_heads(model, keys);
  }
  Settings whole;
  for (const auto& [key, value] : keys) whole["MODEL." + key] = value;
  return whole;
}

bool is_known(std::string_view key) {
  return holds(kOfInference, key) || holds(kWithoutEffect, key) ||
         std::ranges::count(same_values(), key, &SameValue::theirs) > 0 ||
         std::ranges::any_of(kSectionsWithoutEffect,
                             [&](std::string_view section) { return key.starts_with(section); });
}

}  // namespace goshawk::detectron2
