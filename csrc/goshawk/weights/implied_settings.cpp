#include "goshawk/weights/implied_settings.h"

#include <algorithm>

namespace goshawk {
namespace {

/// How torchvision and timm train a ResNet.
Settings imagenet_settings() {
  return {{"INPUT.TO_BGR255", "False"},
          {"INPUT.PIXEL_MEAN", "(0.485, 0.456, 0.406)"},
          {"INPUT.PIXEL_STD", "(0.229, 0.224, 0.225)"},
          {"MODEL.RESNETS.STRIDE_IN_1X1", "False"},
          {"MODEL.FROZEN_BN_EPSILON", "1e-5"}};
}

/// How detectron2's zoo uses the ResNets of Caffe2. MSRA's have the deviation in their first
/// filters.
Settings caffe2_settings(bool resnext, bool group_norm) {
  return {{"INPUT.TO_BGR255", "True"},
          {"INPUT.PIXEL_MEAN", "(103.53, 116.28, 123.675)"},
          {"INPUT.PIXEL_STD", resnext ? "(57.375, 57.12, 58.395)" : "(1, 1, 1)"},
          {"MODEL.RESNETS.STRIDE_IN_1X1", resnext || group_norm ? "False" : "True"},
          {"MODEL.FROZEN_BN_EPSILON", "1e-5"}};
}

/// `block` is the name of a ResNet's first, with its dot.
bool is_grouped(const NamedTensors& tensors, const std::string& block) {
  const auto middle = tensors.find(block + "conv2.weight");
  return middle != tensors.end() && middle->second.dim() == 4 &&
         middle->second.size(0) != middle->second.size(1);
}

/// Whether a bare ResNet saw pixels of unit deviation, if its first batch norm measured them. Over
/// pixels from 0 to 255 the variance is thousands of times the filter's energy.
std::optional<bool> saw_unit_pixels(const NamedTensors& tensors) {
  constexpr double kMostForUnitPixels = 100;
  const auto filters = tensors.find("conv1.weight");
  const auto variance = tensors.find("bn1.running_var");
  if (filters == tensors.end() || variance == tensors.end() || filters->second.dim() != 4 ||
      filters->second.numel() == 0 ||
      variance->second.sizes() != filters->second.sizes().slice(0, 1))
    return false;
  if ((variance->second == 1).all().item<bool>()) return std::nullopt;
  const at::Tensor energy = filters->second.to(at::kFloat).square().sum({1, 2, 3});
  return (variance->second / energy).nanmedian().item<double>() < kMostForUnitPixels;
}

Settings detectron2_defaults(const Settings& architecture) {
  const std::string& body = architecture.at("MODEL.BACKBONE.CONV_BODY");
  Settings settings = {{"INPUT.MIN_SIZE_TRAIN", "(640, 672, 704, 736, 768, 800)"},
                       {"MODEL.RPN.FPN_POST_NMS_TOP_N_TRAIN", "1000"},
                       {"MODEL.RPN.SMOOTH_L1_BETA", "0"},
                       {"MODEL.ROI_BOX_HEAD.SMOOTH_L1_BETA", "0"},
                       {"MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO", "0"},
                       {"MODEL.ROI_MASK_HEAD.POOLER_SAMPLING_RATIO", "0"}};
  settings.merge(caffe2_settings(architecture.at("MODEL.RESNETS.NUM_GROUPS") != "1",
                                 architecture.at("MODEL.RESNETS.STEM_FUNC").ends_with("GN")));
  if (body.ends_with("-C5")) settings["MODEL.RESNETS.C5_DILATION"] = "2";
  if (body.find("-FPN") == std::string::npos) {
    settings["MODEL.RPN.PRE_NMS_TOP_N_TRAIN"] = "12000";
    settings["MODEL.RPN.PRE_NMS_TOP_N_TEST"] = "6000";
  }
  return settings;
}

Settings torchvision_defaults() {
  Settings settings = {{"MODEL.RPN.MIN_SIZE", "0.001"},
                       {"MODEL.ROI_BOX_HEAD.SMOOTH_L1_BETA", "0.1111111111111111"},
                       {"MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO", "2"},
                       {"MODEL.ROI_MASK_HEAD.POOLER_SAMPLING_RATIO", "2"},
                       {"MODEL.ROI_KEYPOINT_HEAD.POOLER_SAMPLING_RATIO", "2"},
                       {"TEST.DETECTIONS_PER_IMG", "300"}};
  settings.merge(imagenet_settings());
  return settings;
}

}  // namespace

Settings defaults_of(Conventions framework, const Settings& architecture) {
  Settings settings = framework == Conventions::kDetectron2 ? detectron2_defaults(architecture)
                                                            : torchvision_defaults();
  settings.insert({{"MODEL.CONVENTIONS", std::string(name_of(framework))},
                   {"MODEL.RPN.STRADDLE_THRESH", "-1"},
                   {"MODEL.RPN.PRE_NMS_TOP_N_TRAIN", "2000"},
                   {"MODEL.RPN.PRE_NMS_TOP_N_TEST", "1000"},
                   {"MODEL.RPN.FPN_POST_NMS_TOP_N_TEST", "1000"},
                   {"MODEL.RPN.FPN_POST_NMS_PER_BATCH", "False"},
                   {"MODEL.RETINANET.BOX_CODER_WEIGHTS", "(1, 1, 1, 1)"},
                   {"MODEL.RETINANET.NMS_TH", "0.5"},
                   {"MODEL.RETINANET.BBOX_REG_BETA", "1e-6"},
                   {"MODEL.RETINANET.BBOX_REG_WEIGHT", "1"}});
  return settings;
}

Settings settings_of_backbone(const NamedTensors& tensors) {
  // Caffe2's weights have these names too, and a variance of 1.
  return saw_unit_pixels(tensors).value_or(tensors.contains("bn1.num_batches_tracked"))
             ? imagenet_settings()
             : Settings();
}

Settings settings_of_converted_backbone(const NamedTensors& tensors) {
  if (saw_unit_pixels(tensors).value_or(true)) return imagenet_settings();
  return caffe2_settings(/*resnext=*/false, !tensors.contains("bn1.running_var"));
}

Settings settings_of_caffe2_backbone(const NamedTensors& tensors) {
  if (!tensors.contains("backbone.body.stem.bn1.weight") ||
      !std::ranges::all_of(
          tensors, [](const auto& entry) { return entry.first.starts_with("backbone.body."); }))
    return {};
  const bool resnext = is_grouped(tensors, "backbone.body.layer1.0.");
  const auto variance = tensors.find("backbone.body.stem.bn1.running_var");
  const bool group_norm = variance == tensors.end();
  if (!group_norm && (variance->second != 1).any().item<bool>())
    return caffe2_settings(resnext, group_norm);
  // Detectron's own files take its pixels, which are our default.
  return resnext || group_norm ? Settings{{"MODEL.RESNETS.STRIDE_IN_1X1", "False"}} : Settings();
}

}  // namespace goshawk
