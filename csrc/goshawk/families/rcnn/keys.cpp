#include "goshawk/families/rcnn/keys.h"

#include "goshawk/families/matcher_keys.h"

namespace goshawk {
namespace {

using config::kMaxWidth;
using config::Section;
using config::Travel;

constexpr int kMaxPooledSide = 256;

void declare_sampler(const Section& section, SamplerOptions& o, const char* count,
                     const char* fraction) {
  section.add("BATCH_SIZE_PER_IMAGE", &o.per_image, count, "Boxes of an image that the loss reads")
      .at_least(1);
  section
      .add("POSITIVE_FRACTION", &o.positive_fraction, fraction,
           "Largest fraction of positives among them")
      .between(0, 1);
}

void declare_box_loss(const Section& section, BoxLossOptions& o, const char* beta) {
  section
      .add("BBOX_REG_LOSS_TYPE", &o.type, "smooth_l1",
           "The box loss: on the deltas, or the generalised IoU of the boxes")
      .one_of({"smooth_l1", "giou"});
  section.add("BBOX_REG_LOSS_WEIGHT", &o.weight, "1.0", "Multiplies the box loss").between(0, 1000);
  section.add("SMOOTH_L1_BETA", &o.beta, beta, "The smooth L1 loss is quadratic below this error")
      .at_least(0);
}

void declare_proposals(const Section& rpn, ProposalOptions& o) {
  rpn.add("PRE_NMS_TOP_N_TRAIN", &o.train.before_nms, "12000",
          "Boxes per level and image before NMS, in training")
      .at_least(1);
  rpn.add("PRE_NMS_TOP_N_TEST", &o.test.before_nms, "6000", "The same in testing")
      .at_least(1)
      .for_inference();
  rpn.add("POST_NMS_TOP_N_TRAIN", &o.train.after_nms, "2000",
          "Boxes per level and image after NMS, in training")
      .at_least(1);
  rpn.add("POST_NMS_TOP_N_TEST", &o.test.after_nms, "1000", "The same in testing")
      .at_least(1)
      .for_inference();
  rpn.add("FPN_POST_NMS_TOP_N_TRAIN", &o.train.over_levels, "2000",
          "Proposals over all levels, in training")
      .at_least(1);
  rpn.add("FPN_POST_NMS_TOP_N_TEST", &o.test.over_levels, "2000", "The same in testing, per image")
      .at_least(1)
      .for_inference();
  rpn.add("FPN_POST_NMS_PER_BATCH", &o.train.over_batch, "True",
          "FPN_POST_NMS_TOP_N_TRAIN covers the whole batch, not each image");
  rpn.add("NMS_THRESH", &o.nms_threshold, "0.7",
          "IoU above which a proposal is suppressed; 0 or less skips NMS and POST_NMS_TOP_N")
      .at_most(1);
  rpn.add("MIN_SIZE", &o.min_size, "0", "Least side of a proposal, in input pixels").at_least(0);
  rpn.add("BBOX_REG_WEIGHTS", &o.coder_weights, "(1.0, 1.0, 1.0, 1.0)",
          "Scale of the x, y, width and height deltas")
      .above(0)
      .of_length(4)
      .travels(Travel::kAlways);
}

void declare_rpn(const Section& rpn, RpnOptions& o) {
  rpn.add("RPN_HEAD", &o.head, "SingleConvRPNHead", "The head that scores anchors")
      .one_of({"SingleConvRPNHead"}, {"FBNet.rpn_head"});
  rpn.add("NUM_CONVS", &o.convs, "1", "The head's 3×3 convolutions").between(1, 64);
  declare_box_loss(rpn, o.box_loss, "0.1111111111111111");
  rpn.add("ANCHOR_SIZES", &o.anchors.sizes, "(32, 64, 128, 256, 512)",
          "Anchor size, or sizes, of each level; without an FPN, all are on the one level")
      .above(0)
      .not_empty();
  rpn.add("ANCHOR_STRIDE", &o.anchors.strides, "(16,)",
          "Stride of each level; taken from the backbone when not set")
      .at_least(1)
      .not_empty();
  rpn.add("ASPECT_RATIOS", &o.anchors.aspect_ratios, "(0.5, 1.0, 2.0)",
          "Height over width of the anchors")
      .above(0)
      .not_empty();
  rpn.add("STRADDLE_THRESH", &o.straddle, "0",
          "The loss ignores anchors that reach further outside the image; below 0 keeps all");
  declare_matcher(rpn, o.matcher, "0.7", "0.3");
  declare_sampler(rpn, o.sampler, "256", "0.5");
  declare_proposals(rpn, o.proposals);
  rpn.inert("USE_FPN", "False", "CONV_BODY decides, and the anchors are always checked against it");
}

void declare_pooler(const Section& head, PoolerOptions& o) {
  head.add("POOLER_RESOLUTION", &o.resolution, "14", "Side of ROIAlign's output")
      .between(1, kMaxPooledSide);
  head.add("POOLER_SAMPLING_RATIO", &o.sampling_ratio, "0",
           "Samples along each side of a bin; 0 takes one per feature cell")
      .between(0, 64);
  head.add("POOLER_SCALES", &o.scales, "(0.0625,)", "1/stride of each level that is pooled")
      .above(0)
      .not_empty();
  head.add(
          "POOLER_TYPE", &o.type, "auto",
          "ROIAlignV2 shifts a RoI by half a cell, and ROIAlign does not; auto follows CONVENTIONS")
      .one_of({"auto", "ROIAlign", "ROIAlignV2"})
      .travels(Travel::kAlways);
}

void declare_box_head(const Section& model, BoxHeadOptions& o) {
  const Section heads = model / "ROI_HEADS";
  declare_matcher(heads, o.matcher, "0.5", "0.5");
  declare_sampler(heads, o.sampler, "512", "0.25");
  heads
      .add("BBOX_REG_WEIGHTS", &o.coder_weights, "(10.0, 10.0, 5.0, 5.0)",
           "Scale of the x, y, width and height deltas")
      .above(0)
      .of_length(4)
      .travels(Travel::kAlways);
  heads.add("SCORE_THRESH", &o.filter.score_threshold, "0.05", "A detection scores above this")
      .between(0, 1)
      .for_inference();
  heads
      .add("NMS", &o.filter.nms_threshold, "0.5",
           "IoU above which a detection of the same class is suppressed; 0 or less skips NMS")
      .at_most(1)
      .for_inference();
  heads
      .add(
          "JITTERED_BOXES", &o.jittered_boxes, "0",
          "Copies of each object's box, with their sides moved at random, that join the proposals in training")
      .between(0, 64);
  heads.add(
      "IOU_TARGETS", &o.iou_targets, "False",
      "A positive's class is trained towards the IoU of its predicted box, and not towards 1, so that better boxes score higher");
  heads
      .add(
          "BOX_VOTING", &o.filter.voting, "0",
          "If above 0, a detection's box becomes a mean of the boxes around it before NMS, weighted by score × exp(−(1 − IoU)² / this)")
      .between(0, 1)
      .for_inference();
  heads
      .add("DETECTIONS_PER_IMG", &o.filter.per_image, "100",
           "Most detections of an image; 0 or less is no limit")
      .for_inference();
  heads.inert("USE_FPN", "False", "POOLER_SCALES decides");

  const Section box = model / "ROI_BOX_HEAD";
  box.add("NUM_CLASSES", &o.classes, "None",
          "Classes with the background; taken from the data when not set")
      .between(2, kMaxWidth)
      .travels(Travel::kNever);
  box.add("FEATURE_EXTRACTOR", &o.extractor, kRes5Extractor, "The layers after ROIAlign")
      .one_of({kRes5Extractor, "FPN2MLPFeatureExtractor", "FPNXconv1fcFeatureExtractor"},
              {"FBNet.roi_head"});
  box.add("PREDICTOR", &o.predictor, "FastRCNNPredictor",
          "The layers that give scores and deltas; the two names mean the same")
      .one_of({"FastRCNNPredictor", "FPNPredictor"});
  declare_pooler(box, o.pooler);
  box.add("MLP_HEAD_DIM", &o.fc_width, "1024", "Width of the fully connected layers")
      .between(1, kMaxWidth);
  box.add("CONV_HEAD_DIM", &o.conv_width, "256", "Width of Xconv1fc's convolutions")
      .between(1, kMaxWidth);
  box.add("NUM_STACKED_CONVS", &o.convs, "4", "Number of Xconv1fc's convolutions").between(1, 64);
  box.add("DILATION", &o.dilation, "1", "Dilation of Xconv1fc's convolutions").between(1, 64);
  box.add("USE_GN", &o.group_norm, "False", "GroupNorm in the extractor");
  box.add("USE_FROZEN_BN", &o.frozen_norm, "False",
          "Frozen batch norm after Xconv1fc's convolutions");
  declare_box_loss(box, o.box_loss, "1.0");
}

void declare_mask_head(const Section& mask, MaskHeadOptions& o) {
  mask.add("FEATURE_EXTRACTOR", &o.extractor, kRes5Extractor, "The layers after ROIAlign")
      .one_of({kRes5Extractor, "MaskRCNNFPNFeatureExtractor"}, {"FBNet.roi_head_mask"});
  mask.add("PREDICTOR", &o.predictor, "MaskRCNNC4Predictor",
           "The layers that give the mask; the first choice doubles its side")
      .one_of({"MaskRCNNC4Predictor", "MaskRCNNConv1x1Predictor"});
  declare_pooler(mask, o.pooler);
  mask.add("CONV_LAYERS", &o.conv_widths, "(256, 256, 256, 256)",
           "Widths of the convolutions; the last is that of the predictor too")
      .between(1, kMaxWidth)
      .not_empty();
  mask.add("RESOLUTION", &o.resolution, "14", "Side of the predicted mask")
      .between(1, 2 * kMaxPooledSide);
  mask.add("DILATION", &o.dilation, "1", "Dilation of the convolutions").between(1, 64);
  mask.add("USE_GN", &o.group_norm, "False", "GroupNorm in the extractor");
  mask.add("USE_FROZEN_BN", &o.frozen_norm, "False", "Frozen batch norm there instead");
  mask.add("SHARE_BOX_FEATURE_EXTRACTOR", &o.shares_box_extractor, "True",
           "Reuse the box head's features, as C4 models do");
  mask.inert("MLP_HEAD_DIM", "1024", "The mask head has no fully connected layer");
  mask.unread("POSTPROCESS_MASKS", "False", "Masks are always pasted at the image's own size");
  mask.unread("POSTPROCESS_MASKS_THRESHOLD", "0.5", "Masks are always cut at 0.5");
}

void declare_keypoint_head(const Section& head, KeypointHeadOptions& o) {
  head.add("NUM_CLASSES", &o.keypoints, "None", "Keypoints; taken from the data when not set")
      .between(1, kMaxWidth)
      .travels(Travel::kNever);
  head.add("FEATURE_EXTRACTOR", &o.extractor, "KeypointRCNNFeatureExtractor",
           "The layers after ROIAlign")
      .one_of({"KeypointRCNNFeatureExtractor"}, {"FBNet.roi_head_keypoints"});
  head.add("PREDICTOR", &o.predictor, "KeypointRCNNPredictor",
           "The layers that give the heat maps, at four times the side")
      .one_of({"KeypointRCNNPredictor"});
  declare_pooler(head, o.pooler);
  head.add("CONV_LAYERS", &o.conv_widths, "(512, 512, 512, 512, 512, 512, 512, 512)",
           "Widths of the convolutions")
      .between(1, kMaxWidth)
      .not_empty();
  head.add("RESOLUTION", &o.resolution, "14", "Side of the heat maps")
      .between(1, 4 * kMaxPooledSide);
  head.add("SHARE_BOX_FEATURE_EXTRACTOR", &o.shares_box_extractor, "True",
           "Reuse the box head's features, as C4 models may");
  head.inert("MLP_HEAD_DIM", "1024", "The keypoint head has no fully connected layer");
}

}  // namespace

void declare_rcnn_keys(const Section& root, RcnnOptions& options) {
  const Section model = root / "MODEL";
  model.add(
      "RPN_ONLY", &options.rpn_only, "False",
      "No RoI heads: the proposals are the result, and their recall is scored. RETINANET_ON overrides it");
  model.add("CLS_AGNOSTIC_BBOX_REG", &options.box_head.class_agnostic, "False",
            "One box for all classes of a RoI");
  declare_rpn(model / "RPN", options.rpn);
  declare_box_head(model, options.box_head);
  declare_mask_head(model / "ROI_MASK_HEAD", options.mask_head);
  declare_keypoint_head(model / "ROI_KEYPOINT_HEAD", options.keypoint_head);
}

}  // namespace goshawk
