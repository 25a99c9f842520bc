#include "goshawk/weights/implied_settings.h"

#include <fmt/ranges.h>

#include "goshawk/base/error.h"
#include "goshawk/weights/layer_names.h"

namespace goshawk {
namespace {

std::string flag(bool value) {
  return value ? "True" : "False";
}

/// How torchvision and timm train a ResNet.
Settings imagenet_settings() {
  return {{"INPUT.TO_BGR255", "False"},
          {"INPUT.PIXEL_MEAN", "(0.485, 0.456, 0.406)"},
          {"INPUT.PIXEL_STD", "(0.229, 0.224, 0.225)"},
          {"MODEL.RESNETS.STRIDE_IN_1X1", "False"},
          {"MODEL.FROZEN_BN_EPSILON", "1e-5"}};
}

class Survey {
 public:
  explicit Survey(const NamedTensors& tensors)
      : tensors_(tensors), layout_(layout_of(tensors, Conventions::kMaskRcnnBenchmark)) {
    read_backbone();
    if (layout_.dense) {
      read_dense_head();
    } else {
      read_box_head();
      if (has("roi_heads.mask.predictor.mask_fcn_logits")) read_mask_head();
    }
  }

  Settings settings;

 private:
  template <class Value>
  void set(const std::string& key, const Value& value) {
    settings["MODEL." + key] = fmt::to_string(value);
  }

  bool has(const std::string& layer) const { return tensors_.contains(layer + ".weight"); }
  bool is_batch_norm(const std::string& layer) const {
    return tensors_.contains(layer + ".running_var");
  }

  int64_t side(const std::string& layer, int axis) const {
    const auto found = tensors_.find(layer + ".weight");
    if (found == tensors_.end() || found->second.dim() <= axis || found->second.numel() == 0)
      throw InputError("it has nothing for the layer {}", layer);
    return found->second.size(axis);
  }

  void read_norm(const std::string& section, const std::string& layer) {
    set(section + ".USE_FROZEN_BN", flag(is_batch_norm(layer)));
    set(section + ".USE_GN", flag(has(layer) && !is_batch_norm(layer)));
  }

  void read_backbone() {
    const auto depth = body_of(tensors_);
    if (!depth) throw InputError("its body is no ResNet of 18, 34, 50, 101 or 152 layers");
    set("BACKBONE.CONV_BODY", *depth + (layout_.dense ? "-FPN-RETINANET" : "-FPN"));
    const std::string block = "backbone.body.layer1.0.";
    const std::string norm = is_batch_norm(block + "bn1") ? "WithFixedBatchNorm" : "WithGN";
    set("RESNETS.STEM_FUNC", "Stem" + norm);
    set("RESNETS.TRANS_FUNC", "Bottleneck" + norm);
    set("RESNETS.STEM_OUT_CHANNELS", side("backbone.body.stem.conv1", 0));
    set("RESNETS.RES2_OUT_CHANNELS", side(block + (has(block + "conv3") ? "conv3" : "conv2"), 0));
    set("RESNETS.NUM_GROUPS", side(block + "conv2", 0) / side(block + "conv2", 1));
    set("RESNETS.WIDTH_PER_GROUP", side(block + "conv2", 1));
    set("RESNETS.BACKBONE_OUT_CHANNELS", width());
    read_norm("FPN", "backbone.fpn.fpn_layer4.1");
  }

  int64_t width() const {
    return side(layout_.fpn_norm ? "backbone.fpn.fpn_layer4.0" : "backbone.fpn.fpn_layer4", 0);
  }

  void read_dense_head() {
    set("RETINANET_ON", "True");
    set("RETINANET.USE_C5",
        flag(side("backbone.fpn.top_blocks.p6", 1) ==
             side(layout_.fpn_norm ? "backbone.fpn.fpn_inner4.0" : "backbone.fpn.fpn_inner4", 1)));
    set("RETINANET.USE_GN", flag(layout_.tower_norm));
    set("RETINANET.NUM_CONVS",
        count_numbered(tensors_, "rpn.head.cls_tower.", ".weight", 0, layout_.tower_norm ? 3 : 2));
  }

  void read_pooler(const std::string& section, int64_t resolution) {
    set(section + ".POOLER_SCALES", "(0.25, 0.125, 0.0625, 0.03125)");
    set(section + ".POOLER_RESOLUTION", resolution);
  }

  void read_box_head() {
    const std::string extractor = "roi_heads.box.feature_extractor.";
    const bool convolves = layout_.box_convs > 0;
    const int64_t channels = convolves ? side(extractor + "xconvs.0", 0) : width();
    set("RPN.NUM_CONVS", layout_.rpn_convs);
    set("ROI_BOX_HEAD.FEATURE_EXTRACTOR",
        convolves ? "FPNXconv1fcFeatureExtractor" : "FPN2MLPFeatureExtractor");
    set("ROI_BOX_HEAD.PREDICTOR", "FPNPredictor");
    set("ROI_BOX_HEAD.MLP_HEAD_DIM", side(extractor + "fc6", 0));
    read_pooler("ROI_BOX_HEAD", std::llround(std::sqrt(side(extractor + "fc6", 1) / channels)));
    set("CLS_AGNOSTIC_BBOX_REG", flag(side("roi_heads.box.predictor.bbox_pred", 0) !=
                                      4 * side("roi_heads.box.predictor.cls_score", 0)));
    if (!convolves) return;
    set("ROI_BOX_HEAD.NUM_STACKED_CONVS", layout_.box_convs);
    set("ROI_BOX_HEAD.CONV_HEAD_DIM", channels);
    read_norm("ROI_BOX_HEAD", extractor + "xconvs.1");
  }

  void read_mask_head() {
    const std::string conv = "roi_heads.mask.feature_extractor.mask_fcn";
    const std::string ending = layout_.mask_norm ? ".0" : "";
    std::vector<int64_t> widths(std::max(count_numbered(tensors_, conv, ending + ".weight", 1), 1));
    for (int number = 1; int64_t& channels : widths)
      channels = side(fmt::format("{}{}{}", conv, number++, ending), 0);
    set("MASK_ON", "True");
    set("ROI_MASK_HEAD.FEATURE_EXTRACTOR", "MaskRCNNFPNFeatureExtractor");
    set("ROI_MASK_HEAD.SHARE_BOX_FEATURE_EXTRACTOR", "False");
    set("ROI_MASK_HEAD.CONV_LAYERS", fmt::format("[{}]", fmt::join(widths, ", ")));
    set("ROI_MASK_HEAD.RESOLUTION", 28);
    read_pooler("ROI_MASK_HEAD", 14);
    read_norm("ROI_MASK_HEAD", conv + "1.1");
  }

  const NamedTensors& tensors_;
  Layout layout_;
};

Settings detectron2_defaults(const Settings& architecture) {
  const bool resnext = architecture.at("MODEL.RESNETS.NUM_GROUPS") != "1";
  const bool group_norm = architecture.at("MODEL.RESNETS.STEM_FUNC").ends_with("GN");
  return {{"INPUT.TO_BGR255", "True"},
          {"INPUT.PIXEL_MEAN", "(103.53, 116.28, 123.675)"},
          {"INPUT.PIXEL_STD", resnext ? "(57.375, 57.12, 58.395)" : "(1, 1, 1)"},
          {"INPUT.MIN_SIZE_TRAIN", "(640, 672, 704, 736, 768, 800)"},
          {"MODEL.RESNETS.STRIDE_IN_1X1", flag(!resnext && !group_norm)},
          {"MODEL.FROZEN_BN_EPSILON", "1e-5"},
          {"MODEL.RPN.FPN_POST_NMS_TOP_N_TRAIN", "1000"},
          {"MODEL.RPN.SMOOTH_L1_BETA", "0"},
          {"MODEL.ROI_BOX_HEAD.SMOOTH_L1_BETA", "0"},
          {"MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO", "0"},
          {"MODEL.ROI_MASK_HEAD.POOLER_SAMPLING_RATIO", "0"}};
}

Settings torchvision_defaults() {
  Settings settings = {{"MODEL.RPN.MIN_SIZE", "0.001"},
                       {"MODEL.ROI_BOX_HEAD.SMOOTH_L1_BETA", "0.1111111111111111"},
                       {"MODEL.ROI_BOX_HEAD.POOLER_SAMPLING_RATIO", "2"},
                       {"MODEL.ROI_MASK_HEAD.POOLER_SAMPLING_RATIO", "2"},
                       {"TEST.DETECTIONS_PER_IMG", "300"}};
  settings.merge(imagenet_settings());
  return settings;
}

}  // namespace

std::optional<std::string> body_of(const NamedTensors& tensors) {
  const std::string stage =
      tensors.contains("layer3.0.conv1.weight") ? "layer3." : "backbone.body.layer3.";
  const std::map<std::pair<bool, int>, std::string> bodies = {{{false, 2}, "R-18"},
                                                              {{false, 6}, "R-34"},
                                                              {{true, 6}, "R-50"},
                                                              {{true, 23}, "R-101"},
                                                              {{true, 36}, "R-152"}};
  const auto found = bodies.find({tensors.contains(stage + "0.conv3.weight"),
                                  count_numbered(tensors, stage, ".conv1.weight")});
  return found == bodies.end() ? std::nullopt : std::optional(found->second);
}

Settings architecture_of(const NamedTensors& tensors) {
  return Survey(tensors).settings;
}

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
  const auto filters = tensors.find("conv1.weight");
  const auto variance = tensors.find("bn1.running_var");
  if (filters == tensors.end() || variance == tensors.end() || filters->second.dim() != 4 ||
      filters->second.numel() == 0 ||
      variance->second.sizes() != filters->second.sizes().slice(0, 1))
    return {};
  // Caffe2's weights have these names too, and a variance of 1. A variance that was measured tells
  // the scale of the pixels: over those from 0 to 255 it is thousands of times the filter's energy.
  constexpr double kMostForUnitPixels = 100;
  const at::Tensor energy = filters->second.to(at::kFloat).square().sum({1, 2, 3});
  const bool fits =
      (variance->second == 1).all().item<bool>()
          ? tensors.contains("bn1.num_batches_tracked")
          : (variance->second / energy).nanmedian().item<double>() < kMostForUnitPixels;
  return fits ? imagenet_settings() : Settings();
}

}  // namespace goshawk
