// Reads a detector's architecture off the names and shapes of its tensors.

#include <fmt/ranges.h>

#include <algorithm>

#include "goshawk/base/error.h"
#include "goshawk/weights/implied_settings.h"
#include "goshawk/weights/layer_names.h"

namespace goshawk {
namespace {

std::string flag(bool value) {
  return value ? "True" : "False";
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
      if (has("roi_heads.keypoint.predictor.kps_score_lowres")) read_keypoint_head();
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
    constexpr std::array kEndings = {"-FPN", "-C4", "-C5"};
    set("BACKBONE.CONV_BODY", *depth + kEndings.at(static_cast<size_t>(layout_.features)) +
                                  (layout_.dense ? "-RETINANET" : ""));
    const std::string block = "backbone.body.layer1.0.";
    const std::string middle = block + (layout_.deformable[0] ? "conv2.conv" : "conv2");
    const std::string norm = is_batch_norm(block + "bn1") ? "WithFixedBatchNorm" : "WithGN";
    set("RESNETS.STEM_FUNC", "Stem" + norm);
    set("RESNETS.TRANS_FUNC", "Bottleneck" + norm);
    set("RESNETS.STEM_OUT_CHANNELS", side("backbone.body.stem.conv1", 0));
    set("RESNETS.RES2_OUT_CHANNELS", side(block + (has(block + "conv3") ? "conv3" : "conv2"), 0));
    set("RESNETS.NUM_GROUPS", side(middle, 0) / side(middle, 1));
    set("RESNETS.WIDTH_PER_GROUP", side(middle, 1));
    set("RESNETS.BACKBONE_OUT_CHANNELS", width());
    read_norm("FPN", "backbone.fpn.fpn_layer4.1");
    read_deformation();
  }

  /// A group has two offsets for each of nine taps, and a third number if it is modulated.
  void read_deformation() {
    set("RESNETS.STAGE_WITH_DCN", fmt::format("{}", layout_.deformable));
    const auto* const first = std::ranges::find(layout_.deformable, true);
    if (first == layout_.deformable.end()) return;
    const int64_t outputs = side(
        fmt::format("backbone.body.layer{}.0.conv2.offset", first - layout_.deformable.begin() + 1),
        0);
    const bool modulated = outputs % 27 == 0;
    set("RESNETS.WITH_MODULATED_DCN", flag(modulated));
    set("RESNETS.DEFORMABLE_GROUPS", outputs / (modulated ? 27 : 18));
  }

  bool is_c4() const { return layout_.features == Layout::Features::kC4; }

  int64_t width() const {
    if (layout_.features != Layout::Features::kPyramid) return side("rpn.head.conv", 0);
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
    set(section + ".POOLER_SCALES", layout_.features == Layout::Features::kPyramid
                                        ? "(0.25, 0.125, 0.0625, 0.03125)"
                                        : "(0.0625,)");
    set(section + ".POOLER_RESOLUTION", resolution);
  }

  void read_box_head() {
    const std::string extractor = "roi_heads.box.feature_extractor.";
    const bool convolves = layout_.box_convs > 0;
    const int64_t channels = convolves ? side(extractor + "xconvs.0", 0) : width();
    set("RPN.NUM_CONVS", layout_.rpn_convs);
    set("CLS_AGNOSTIC_BBOX_REG", flag(side("roi_heads.box.predictor.bbox_pred", 0) !=
                                      4 * side("roi_heads.box.predictor.cls_score", 0)));
    if (is_c4()) return;  // our defaults
    set("ROI_BOX_HEAD.FEATURE_EXTRACTOR",
        convolves ? "FPNXconv1fcFeatureExtractor" : "FPN2MLPFeatureExtractor");
    set("ROI_BOX_HEAD.PREDICTOR", "FPNPredictor");
    set("ROI_BOX_HEAD.MLP_HEAD_DIM", side(extractor + "fc6", 0));
    read_pooler("ROI_BOX_HEAD", std::llround(std::sqrt(side(extractor + "fc6", 1) / channels)));
    if (!convolves) return;
    set("ROI_BOX_HEAD.NUM_STACKED_CONVS", layout_.box_convs);
    set("ROI_BOX_HEAD.CONV_HEAD_DIM", channels);
    read_norm("ROI_BOX_HEAD", extractor + "xconvs.1");
  }

  /// Of the convolutions `stack`1`ending` and so on.
  std::string widths_of(const std::string& stack, const std::string& ending) const {
    std::vector<int64_t> widths(
        std::max(count_numbered(tensors_, stack, ending + ".weight", 1), 1));
    for (int number = 1; int64_t& channels : widths)
      channels = side(fmt::format("{}{}{}", stack, number++, ending), 0);
    return fmt::format("{}", widths);
  }

  void read_keypoint_head() {
    set("KEYPOINT_ON", "True");
    set("ROI_KEYPOINT_HEAD.SHARE_BOX_FEATURE_EXTRACTOR", "False");
    set("ROI_KEYPOINT_HEAD.CONV_LAYERS",
        widths_of("roi_heads.keypoint.feature_extractor.conv_fcn", ""));
    set("ROI_KEYPOINT_HEAD.NUM_CLASSES", side("roi_heads.keypoint.predictor.kps_score_lowres", 1));
    set("ROI_KEYPOINT_HEAD.RESOLUTION", 56);
    read_pooler("ROI_KEYPOINT_HEAD", 14);
  }

  void read_mask_head() {
    const std::string conv = "roi_heads.mask.feature_extractor.mask_fcn";
    set("MASK_ON", "True");
    if (is_c4()) {
      set("ROI_MASK_HEAD.CONV_LAYERS",
          fmt::format("[{}]", side("roi_heads.mask.predictor.conv5_mask", 1)));
      return;
    }
    set("ROI_MASK_HEAD.FEATURE_EXTRACTOR", "MaskRCNNFPNFeatureExtractor");
    set("ROI_MASK_HEAD.SHARE_BOX_FEATURE_EXTRACTOR", "False");
    set("ROI_MASK_HEAD.CONV_LAYERS", widths_of(conv, layout_.mask_norm ? ".0" : ""));
    set("ROI_MASK_HEAD.RESOLUTION", 28);
    read_pooler("ROI_MASK_HEAD", 14);
    read_norm("ROI_MASK_HEAD", conv + "1.1");
  }

  const NamedTensors& tensors_;
  Layout layout_;
};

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

}  // namespace goshawk
