// The keys of the run, and those that all families share.

#include "goshawk/config/keys/keys.h"

namespace goshawk::config {
namespace {

void declare_backbone(const Section& model, ModelOptions& o) {
  // Backbones and families add their own names.
  (model / "BACKBONE")
      .add("CONV_BODY", &o.backbone, "R-50-C4",
           "The backbone and its neck; auto takes the whole model from the weights")
      .one_of({"auto"}, {"FBNet"});
  (model / "BACKBONE")
      .add(
          "FREEZE_CONV_BODY_AT", &o.frozen_stages, "2",
          "Stages that do not train: 0 none, 1 the stem, 2 the stem and layer1, and so on. A ViT trains whole unless it is 5")
      .at_most(5);
  (model / "RESNETS")
      .add(
          "BACKBONE_OUT_CHANNELS", &o.fpn.channels, "1024",
          "Width of the FPN; a C4 or C5 backbone has that of its last stage. MODEL.BACKBONE.OUT_CHANNELS is the same key")
      .between(1, kMaxWidth)
      .also_named("MODEL.BACKBONE.OUT_CHANNELS");

  const Section fpn = model / "FPN";
  fpn.add("USE_GN", &o.fpn.group_norm, "False", "GroupNorm after each FPN convolution");
  fpn.add("USE_FROZEN_BN", &o.fpn.frozen_norm, "False", "Frozen batch norm there instead");
  fpn.add("USE_RELU", &o.fpn.relu, "False", "ReLU after each FPN convolution");
  fpn.add("FUSE_TYPE", &o.fpn.fuse_type, "sum", "How a level is merged with the one above it")
      .one_of({"sum", "avg"})
      .travels(Travel::kAlways);

  const Section norm = model / "GROUP_NORM";
  norm.add("NUM_GROUPS", &o.group_norm.groups, "32", "Number of groups, or -1 to use DIM_PER_GP")
      .at_least(-1);
  norm.add("DIM_PER_GP", &o.group_norm.channels_per_group, "-1",
           "Channels of a group, or -1 to use NUM_GROUPS")
      .at_least(-1);
  norm.add("EPSILON", &o.group_norm.epsilon, "1e-5", "Added to the variance").above(0);
}

void declare_model(const Section& model, Config& config) {
  ModelOptions& o = config.model;
  model
      .add(
          "META_ARCHITECTURE", &o.architecture, "GeneralizedRCNN",
          "The family of the model. As in maskrcnn-benchmark, it is RETINANET_ON that chooses a RetinaNet")
      .one_of({"GeneralizedRCNN"});
  model
      .add(
          "DEVICE", &config.device, "auto",
          "cpu, cuda, cuda:N, or auto for a GPU if there is one. Without N, a rank takes the GPU of its local rank")
      .travels(Travel::kNever);
  model
      .add(
          "WEIGHT", &config.weight, "",
          "Weights to start from: a file, a URL, hf://owner/name, or a torchvision://, detectron2://, rfdetr:// or catalog:// name; empty is random")
      .paths()
      .travels(Travel::kNever);
  model
      .add("CONVENTIONS", &o.framework, "maskrcnn-benchmark",
           "Whose anchors, ROIAlign, clipping, resizing and mask pasting to follow")
      .one_of({kConventionNames.begin(), kConventionNames.end()})
      .travels(Travel::kAlways);
  model
      .add("FROZEN_BN_EPSILON", &o.frozen_norm_epsilon, "0",
           "Added to frozen batch norm's variance")
      .between(0, 1)
      .travels(Travel::kAlways);
  model.add(
      "TRAIN_BN", &o.trains_batch_norm, "False",
      "Frozen batch norm trains after all, outside the frozen stages. It comes with weights that were trained so, and then needs a batch of 4");
  model
      .add("ANCHOR_OFFSET", &o.anchor_offset, "0.0",
           "Moves every anchor right and down by this fraction of its stride")
      .at_least(0)
      .below(1)
      .travels(Travel::kAlways);
  model
      .add(
          "CUDA_GRAPHS", &o.cuda_graphs, "auto",
          "On a GPU, replay the backbone's two passes as CUDA graphs, for each of INPUT.PAD_TO_SHAPES; `auto` does where the model allows")
      .or_auto(&o.cuda_graphs_are_auto)
      .travels(Travel::kNever);
  model.add("MASK_ON", &o.masks, "False", "Predict and score masks");
  model.add("KEYPOINT_ON", &o.keypoints, "False", "Predict and score keypoints");
  declare_backbone(model, o);
}

}  // namespace

void declare_model_keys(const Section& root, Config& config) {
  root.add("OUTPUT_DIR", &config.output_dir, ".",
           "Folder for the log, checkpoints and results; empty writes none");
  root.add("SEED", &config.seed, "0",
           "Decides the initial weights, sample order, augmentation and sampling")
      .at_least(0);
  root.add(
          "DTYPE", &config.model.dtype, "auto",
          "Precision of the network's layers; weights, boxes and losses stay float32. `auto` is bfloat16 on a GPU that has it, float16 on an older one, and float32 on a CPU, but for the DETR recipe's training on a CPU with AVX-512 BF16")
      .or_auto(&config.model.dtype_is_auto)
      .one_of({"float32", "bfloat16", "float16"});
  root.add(
      "FIT_TO_DATA", &config.fits_to_data, "False",
      "Choose the sizes, anchors, caps, batch and schedule from the data and the device, wherever you have not set them");
  root.add("ALLOW_TF32", &config.allows_tf32, "True",
           "On a GPU, float32 convolutions may round their inputs to TF32, as they do in PyTorch");
  root.add("DETERMINISTIC", &config.deterministic, "False",
           "On a GPU, take slower algorithms that give the same bits on every run");
  root.inert(
      "PATHS_CATALOG", "",
      "Goshawk runs no Python. The stock paths_catalog.py gets a warning, and any other file is refused");
  root.inert("AMP_VERBOSE", "False", "It only made apex print more");
  root.inert("DEBUG", "False", "FreeAnchor never read it");

  declare_model(root / "MODEL", config);
}

}  // namespace goshawk::config
