// The keys of the R-CNN models and the run: name, field, default, meaning and range.

#include "goshawk/config/schema.h"

namespace goshawk::config {
namespace {

// Far above any real setting, and low enough that a slip of the finger cannot exhaust the memory.
constexpr int kMaxWidth = 65536;
constexpr int kMaxPooledSide = 256;

std::vector<std::string> body_names() {
  std::vector<std::string> names;
  for (const char* features : {"FPN", "FPN-RETINANET", "C4", "C5"}) {
    for (const std::string depth : {"R-18-", "R-34-", "R-50-", "R-101-", "R-152-"})
      names.push_back(depth + features);
  }
  names.insert(names.end(), {"BiSeNetV2", "auto"});
  return names;
}

void declare_deformation(const Section& resnet, ResNetOptions& o) {
  resnet
      .add("STAGE_WITH_DCN", &o.deformable_stages, "(False, False, False, False)",
           "Whether the 3×3 convolutions of layer1 to layer4 of the body are deformable")
      .of_length(4);
  resnet.add("WITH_MODULATED_DCN", &o.deformation.modulated, "False",
             "They learn a weight for each tap too, as in DCN v2");
  resnet
      .add("DEFORMABLE_GROUPS", &o.deformation.groups, "1",
           "Groups of channels that have offsets of their own")
      .between(1, 1024);
}

void declare_backbone(const Section& model, ModelOptions& o) {
  const Section backbone = model / "BACKBONE";
  backbone
      .add("CONV_BODY", &o.body, "R-50-C4",
           "The body and the features made from it; auto takes the whole model from the weights")
      .one_of(body_names(), {"FBNet"});
  backbone
      .add("FREEZE_CONV_BODY_AT", &o.resnet.frozen_stages, "2",
           "Stages that do not train: 0 none, 1 the stem, 2 the stem and layer1, and so on")
      .at_most(5);

  const Section resnet = model / "RESNETS";
  resnet
      .add("NUM_GROUPS", &o.resnet.groups, "1",
           "Groups of the 3×3 convolutions; above 1 is ResNeXt")
      .between(1, 1024);
  resnet.add("WIDTH_PER_GROUP", &o.resnet.width_per_group, "64", "Channels of a group in layer1")
      .between(1, 1024);
  resnet.add("STEM_OUT_CHANNELS", &o.resnet.stem_channels, "64", "Output width of the stem")
      .between(1, kMaxWidth);
  resnet
      .add(
          "RES2_OUT_CHANNELS", &o.resnet.first_stage_channels, "256",
          "Output width of layer1, which each later stage doubles; 64 for R-18 and R-34 when not set")
      .between(1, kMaxWidth);
  resnet
      .add(
          "BACKBONE_OUT_CHANNELS", &o.fpn.channels, "1024",
          "Width of the pyramid; a C4 or C5 body has that of its last stage. MODEL.BACKBONE.OUT_CHANNELS is its older name")
      .between(1, kMaxWidth);
  resnet.add("STRIDE_IN_1X1", &o.resnet.stride_in_1x1, "True",
             "Stride on a block's first 1×1 convolution, as in MSRA's weights, and not on its 3×3");
  resnet.add("STEM_FUNC", &o.resnet.stem, "StemWithFixedBatchNorm", "The stem's normalisation")
      .one_of({"StemWithFixedBatchNorm", "StemWithGN", "StemWithBatchNorm"});
  resnet
      .add("TRANS_FUNC", &o.resnet.block, "BottleneckWithFixedBatchNorm",
           "The blocks' normalisation; the last trains, on the batch of all ranks")
      .one_of({"BottleneckWithFixedBatchNorm", "BottleneckWithGN", "BottleneckWithBatchNorm"});
  resnet
      .add("RES5_DILATION", &o.resnet.head_dilation, "1",
           "Dilation of layer4 as a RoI head; above 1, it has no stride")
      .between(1, 64);
  resnet
      .add("C5_DILATION", &o.resnet.c5_dilation, "1",
           "Dilation of layer4 in a C5 body; at 2 it has no stride, as in detectron2's DC5")
      .between(1, 2);
  declare_deformation(resnet, o.resnet);

  const Section fpn = model / "FPN";
  fpn.add("USE_GN", &o.fpn.group_norm, "False", "GroupNorm after each pyramid convolution");
  fpn.add("USE_FROZEN_BN", &o.fpn.frozen_norm, "False", "Frozen batch norm there instead");
  fpn.add("USE_RELU", &o.fpn.relu, "False", "ReLU after each pyramid convolution");
  fpn.add("FUSE_TYPE", &o.fpn.fuse_type, "sum", "How a level is merged with the one above it")
      .one_of({"sum", "avg"});

  const Section norm = model / "GROUP_NORM";
  norm.add("NUM_GROUPS", &o.group_norm.groups, "32", "Number of groups, or -1 to use DIM_PER_GP")
      .at_least(-1);
  norm.add("DIM_PER_GP", &o.group_norm.channels_per_group, "-1",
           "Channels of a group, or -1 to use NUM_GROUPS")
      .at_least(-1);
  norm.add("EPSILON", &o.group_norm.epsilon, "1e-5", "Added to the variance").above(0);
}

void declare_sampler(const Section& section, SamplerOptions& o, const char* count,
                     const char* fraction) {
  section.add("BATCH_SIZE_PER_IMAGE", &o.per_image, count, "Boxes of an image that the loss reads")
      .at_least(1);
  section
      .add("POSITIVE_FRACTION", &o.positive_fraction, fraction,
           "Largest share of positives among them")
      .between(0, 1);
}

void declare_proposals(const Section& rpn, ProposalOptions& o) {
  rpn.add("PRE_NMS_TOP_N_TRAIN", &o.train.before_nms, "12000",
          "Boxes per level and image before NMS, in training")
      .at_least(1);
  rpn.add("PRE_NMS_TOP_N_TEST", &o.test.before_nms, "6000", "The same in testing").at_least(1);
  rpn.add("POST_NMS_TOP_N_TRAIN", &o.train.after_nms, "2000",
          "Boxes per level and image after NMS, in training")
      .at_least(1);
  rpn.add("POST_NMS_TOP_N_TEST", &o.test.after_nms, "1000", "The same in testing").at_least(1);
  rpn.add("FPN_POST_NMS_TOP_N_TRAIN", &o.train.over_levels, "2000",
          "Proposals over all levels, in training")
      .at_least(1);
  rpn.add("FPN_POST_NMS_TOP_N_TEST", &o.test.over_levels, "2000", "The same in testing, per image")
      .at_least(1);
  rpn.add("FPN_POST_NMS_PER_BATCH", &o.train.over_batch, "True",
          "FPN_POST_NMS_TOP_N_TRAIN covers the whole batch, not each image");
  rpn.add("NMS_THRESH", &o.nms_threshold, "0.7",
          "IoU above which a proposal is suppressed; 0 or less skips NMS and POST_NMS_TOP_N")
      .at_most(1);
  rpn.add("MIN_SIZE", &o.min_size, "0", "Least side of a proposal, in input pixels").at_least(0);
  rpn.add("BBOX_REG_WEIGHTS", &o.coder_weights, "(1.0, 1.0, 1.0, 1.0)",
          "Scale of the x, y, width and height deltas")
      .above(0)
      .of_length(4);
}

void declare_rpn(const Section& rpn, RpnOptions& o) {
  rpn.add("RPN_HEAD", &o.head, "SingleConvRPNHead", "The head that scores anchors")
      .one_of({"SingleConvRPNHead"}, {"FBNet.rpn_head"});
  rpn.add("NUM_CONVS", &o.convs, "1", "The head's 3×3 convolutions").between(1, 64);
  rpn.add("SMOOTH_L1_BETA", &o.beta, "0.1111111111111111",
          "The box loss is quadratic below this error")
      .at_least(0);
  rpn.add("ANCHOR_SIZES", &o.anchors.sizes, "(32, 64, 128, 256, 512)",
          "Anchor size, or sizes, of each level; without a pyramid, all are on the one level")
      .above(0)
      .not_empty();
  rpn.add("ANCHOR_STRIDE", &o.anchors.strides, "(16,)",
          "Stride of each level; taken from the body when not set")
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
  rpn.inert("USE_FPN", "False", "The body decides, and the anchors are always checked against it");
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
      .one_of({"auto", "ROIAlign", "ROIAlignV2"});
}

void declare_box_head(const Section& model, BoxHeadOptions& o) {
  const Section heads = model / "ROI_HEADS";
  declare_matcher(heads, o.matcher, "0.5", "0.5");
  declare_sampler(heads, o.sampler, "512", "0.25");
  heads
      .add("BBOX_REG_WEIGHTS", &o.coder_weights, "(10.0, 10.0, 5.0, 5.0)",
           "Scale of the x, y, width and height deltas")
      .above(0)
      .of_length(4);
  heads.add("SCORE_THRESH", &o.filter.score_threshold, "0.05", "A detection scores above this")
      .between(0, 1);
  heads
      .add("NMS", &o.filter.nms_threshold, "0.5",
           "IoU above which a detection of the same class is suppressed; 0 or less skips NMS")
      .at_most(1);
  heads.add("DETECTIONS_PER_IMG", &o.filter.per_image, "100",
            "Most detections of an image; 0 or less is no limit");
  heads.inert("USE_FPN", "False", "POOLER_SCALES decides");

  const Section box = model / "ROI_BOX_HEAD";
  box.add("NUM_CLASSES", &o.classes, "None",
          "Classes with the background; taken from the data when not set")
      .between(2, kMaxWidth);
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
  box.add("SMOOTH_L1_BETA", &o.beta, "1.0", "The box loss is quadratic below this error")
      .at_least(0);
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
  head.add("NUM_CLASSES", &o.joints, "None", "Joints; taken from the data when not set")
      .between(1, kMaxWidth);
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

void declare_model(const Section& model, Config& config) {
  ModelOptions& o = config.model;
  model
      .add("META_ARCHITECTURE", &o.architecture, "GeneralizedRCNN",
           "FreeAnchor's layout says RetinaNet; RETINANET_ON decides")
      .one_of({"GeneralizedRCNN", "RetinaNet"});
  model.add(
      "RPN_ONLY", &o.rpn_only, "False",
      "No RoI heads: the proposals are the result, and their recall is scored. RETINANET_ON overrides it");
  model.add(
      "DEVICE", &config.device, "auto",
      "cpu, cuda, cuda:N, or auto for a GPU if there is one. Without N, a rank takes the GPU of its local rank");
  model
      .add(
          "WEIGHT", &config.weight, "",
          "Weights to start from: a file, a URL, hf://owner/name or a catalog:// name; empty is random")
      .paths();
  model
      .add("CONVENTIONS", &o.framework, "maskrcnn-benchmark",
           "Whose anchors, ROIAlign, clipping, resizing and mask pasting to follow")
      .one_of({kConventionNames.begin(), kConventionNames.end()});
  model
      .add("FROZEN_BN_EPSILON", &o.frozen_norm_epsilon, "0",
           "Added to frozen batch norm's variance")
      .between(0, 1);
  model
      .add("ANCHOR_OFFSET", &o.rpn.anchors.offset, "0.0",
           "Moves every anchor right and down by this fraction of its stride")
      .at_least(0)
      .below(1);
  model.add(
      "CUDA_GRAPHS", &o.cuda_graphs, "False",
      "On a GPU, replay the backbone's two passes as CUDA graphs, for each of INPUT.PAD_TO_SHAPES");
  model.add("MASK_ON", &o.masks, "False", "Predict and score masks");
  model.add("KEYPOINT_ON", &o.keypoints, "False", "Predict and score keypoints");
  model.add("CLS_AGNOSTIC_BBOX_REG", &o.box_head.class_agnostic, "False",
            "One box for all classes of a RoI");
  declare_backbone(model, o);
  declare_rpn(model / "RPN", o.rpn);
  declare_box_head(model, o.box_head);
  declare_mask_head(model / "ROI_MASK_HEAD", o.mask_head);
  declare_keypoint_head(model / "ROI_KEYPOINT_HEAD", o.keypoint_head);
}

}  // namespace

void declare_matcher(const Section& section, MatcherOptions& options, const char* foreground,
                     const char* background) {
  section.add("FG_IOU_THRESHOLD", &options.foreground_iou, foreground, "Least IoU of a positive")
      .above(0)
      .at_most(1);
  section
      .add("BG_IOU_THRESHOLD", &options.background_iou, background,
           "A negative's IoU is below this")
      .between(0, 1);
}

void declare_keys(const Section& root, Config& config) {
  root.add("OUTPUT_DIR", &config.output_dir, ".",
           "Folder for the log, checkpoints and results; empty writes none");
  root.add("SEED", &config.seed, "0",
           "Decides the initial weights, sample order, augmentation and sampling")
      .at_least(0);
  root.add("DTYPE", &config.model.dtype, "float32",
           "Precision of the network's layers; weights, boxes and losses stay float32")
      .one_of({"float32", "bfloat16", "float16"});
  root.add("DETERMINISTIC", &config.deterministic, "False",
           "On a GPU, take slower algorithms that give the same bits on every run");
  root.inert(
      "PATHS_CATALOG", "",
      "Goshawk runs no Python. The stock paths_catalog.py gets a warning, and any other file is refused");
  root.inert("AMP_VERBOSE", "False", "It only made apex print more");
  root.inert("DEBUG", "False", "FreeAnchor never read it");

  declare_model(root / "MODEL", config);
  declare_dense_keys(root, config.model.dense);
  declare_data_keys(root, config);
  declare_solver_keys(root / "SOLVER", config.solver);
  declare_test_keys(root / "TEST", config);
  declare_semantic_keys(root, config);
}

}  // namespace goshawk::config
