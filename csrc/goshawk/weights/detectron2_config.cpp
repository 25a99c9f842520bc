#include <fmt/ranges.h>

#include <ranges>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"
#include "goshawk/base/yaml.h"
#include "goshawk/weights/implied_settings.h"

namespace goshawk {
namespace {

/// Their key and ours, for values that mean the same.
constexpr auto kSameValues = std::to_array<std::pair<std::string_view, const char*>>({
    {"INPUT.MIN_SIZE_TRAIN", "INPUT.MIN_SIZE_TRAIN"},
    {"INPUT.MAX_SIZE_TRAIN", "INPUT.MAX_SIZE_TRAIN"},
    {"INPUT.MIN_SIZE_TEST", "INPUT.MIN_SIZE_TEST"},
    {"INPUT.MAX_SIZE_TEST", "INPUT.MAX_SIZE_TEST"},
    {"MODEL.PIXEL_MEAN", "INPUT.PIXEL_MEAN"},
    {"MODEL.PIXEL_STD", "INPUT.PIXEL_STD"},
    {"MODEL.RESNETS.STRIDE_IN_1X1", "MODEL.RESNETS.STRIDE_IN_1X1"},
    {"MODEL.RPN.NMS_THRESH", "MODEL.RPN.NMS_THRESH"},
    {"MODEL.RPN.PRE_NMS_TOPK_TEST", "MODEL.RPN.PRE_NMS_TOP_N_TEST"},
    {"MODEL.RPN.POST_NMS_TOPK_TEST", "MODEL.RPN.POST_NMS_TOP_N_TEST"},
    {"MODEL.RPN.POST_NMS_TOPK_TEST", "MODEL.RPN.FPN_POST_NMS_TOP_N_TEST"},
    {"MODEL.ROI_HEADS.SCORE_THRESH_TEST", "MODEL.ROI_HEADS.SCORE_THRESH"},
    {"MODEL.ROI_HEADS.NMS_THRESH_TEST", "MODEL.ROI_HEADS.NMS"},
    {"MODEL.ROI_BOX_HEAD.BBOX_REG_WEIGHTS", "MODEL.ROI_HEADS.BBOX_REG_WEIGHTS"},
    {"MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO", "MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO"},
    {"MODEL.ROI_MASK_HEAD.POOLER_SAMPLING_RATIO", "MODEL.ROI_MASK_HEAD.POOLER_SAMPLING_RATIO"},
    {"MODEL.ROI_MASK_HEAD.POOLER_RESOLUTION", "MODEL.ROI_MASK_HEAD.POOLER_RESOLUTION"},
    {"MODEL.RETINANET.SCORE_THRESH_TEST", "MODEL.RETINANET.INFERENCE_TH"},
    {"MODEL.RETINANET.NMS_THRESH_TEST", "MODEL.RETINANET.NMS_TH"},
    {"MODEL.RETINANET.TOPK_CANDIDATES_TEST", "MODEL.RETINANET.PRE_NMS_TOP_N"},
    {"MODEL.RETINANET.BBOX_REG_WEIGHTS", "MODEL.RETINANET.BOX_CODER_WEIGHTS"},
    {"TEST.DETECTIONS_PER_IMAGE", "TEST.DETECTIONS_PER_IMG"},
    {"TEST.DETECTIONS_PER_IMAGE", "MODEL.ROI_HEADS.DETECTIONS_PER_IMG"},
});

using Lists = std::vector<std::vector<double>>;

/// A null node if there is no such key.
YAML::Node value_at(const YAML::Node& section, std::string_view key) {
  const size_t dot = key.find('.');
  const std::string name(key.substr(0, dot));
  if (!section.IsMap() || !section[name]) return {};
  return dot == std::string_view::npos ? section[name]
                                       : value_at(section[name], key.substr(dot + 1));
}

std::string text_of(const YAML::Node& node) {
  return node.IsSequence() ? fmt::format("{}", node.as<std::vector<double>>())
                           : excerpt(node.as<std::string>());
}

void read_anchors(const YAML::Node& root, Settings& settings) {
  constexpr size_t kLevels = 5;
  auto sizes = value_at(root, "MODEL.ANCHOR_GENERATOR.SIZES").as<Lists>();
  const auto ratios = value_at(root, "MODEL.ANCHOR_GENERATOR.ASPECT_RATIOS").as<Lists>();
  if (sizes.size() == 1) sizes.assign(kLevels, std::vector(sizes.front()));
  if (value_at(root, "MODEL.META_ARCHITECTURE").Scalar() != "RetinaNet") {
    settings["MODEL.RPN.ANCHOR_SIZES"] = fmt::format("{}", sizes);
    settings["MODEL.RPN.ASPECT_RATIOS"] = fmt::format("{}", ratios.at(0));
    return;
  }
  std::vector<double> bases(sizes.size());
  std::ranges::transform(sizes, bases.begin(), [](const auto& level) { return level.at(0); });
  const std::vector<double>& first = sizes.at(0);
  settings["MODEL.RETINANET.ANCHOR_SIZES"] = fmt::format("{}", bases);
  settings["MODEL.RETINANET.ASPECT_RATIOS"] = fmt::format("{}", ratios.at(0));
  settings["MODEL.RETINANET.SCALES_PER_OCTAVE"] = fmt::to_string(first.size());
  if (first.size() > 1)
    settings["MODEL.RETINANET.OCTAVE"] =
        fmt::format("{:.9g}", std::pow(first[1] / first[0], first.size()));
}

Settings translate(const YAML::Node& root) {
  Settings settings;
  for (const auto& [theirs, ours] : kSameValues) {
    if (const YAML::Node value = value_at(root, theirs); !value.IsNull())
      settings[ours] = text_of(value);
  }
  read_anchors(root, settings);
  settings["MODEL.ROI_MASK_HEAD.RESOLUTION"] =
      fmt::to_string(2 * value_at(root, "MODEL.ROI_MASK_HEAD.POOLER_RESOLUTION").as<int64_t>(14));
  if (value_at(root, "INPUT.FORMAT").Scalar() != "RGB") return settings;
  settings["INPUT.TO_BGR255"] = "False";  // which also divides by 255
  for (const std::string key : {"PIXEL_MEAN", "PIXEL_STD"}) {
    auto values = value_at(root, "MODEL." + key).as<std::vector<double>>();
    for (double& value : values) value /= 255;
    settings["INPUT." + key] = fmt::format("{}", values);
  }
  return settings;
}

}  // namespace

Settings read_detectron2_config(const fs::path& file) {
  if (!is_file(file)) return {};
  try {
    const std::vector<YAML::Node> documents = read_yaml(file);
    if (documents.empty() || value_at(documents.front(), "MODEL.ANCHOR_GENERATOR.SIZES").IsNull())
      return {};
    Settings settings = translate(documents.front());
    log::info("Taking the sizes, anchors and thresholds of the weights from {}", file.string());
    return settings;
  } catch (const std::exception& error) {
    log::warn(
        "{} lies beside the weights, but cannot be read, so detectron2's usual settings are assumed: {}",
        file.string(), error.what());
    return {};
  }
}

}  // namespace goshawk
