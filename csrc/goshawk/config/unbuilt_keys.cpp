// Keys of features that Goshawk lacks. They are accepted at their defaults, because a config.yml
// saved by the older frameworks lists them all, and refused at any other value.

#include "goshawk/config/schema.h"

namespace goshawk::config {
namespace {

void declare_dense_detectors(const Section& root) {
  const Section model = root / "MODEL";
  model.unbuilt("RetinaNet", {{"RETINANET_ON", "False"}, {"USE_GN", "False"}});
  for (const Section& retinanet : {model / "RETINANET", root / "RETINANET"}) {
    retinanet.unbuilt("RetinaNet", {{"NUM_CLASSES", "81"},
                                    {"ANCHOR_SIZES", "(32, 64, 128, 256, 512)"},
                                    {"ANCHOR_STRIDES", "(8, 16, 32, 64, 128)"},
                                    {"ASPECT_RATIOS", "(0.5, 1.0, 2.0)"},
                                    {"OCTAVE", "2.0"},
                                    {"SCALES_PER_OCTAVE", "3"},
                                    {"STRADDLE_THRESH", "0"},
                                    {"NUM_CONVS", "4"},
                                    {"BBOX_REG_BETA", "0.11"},
                                    {"LOSS_ALPHA", "0.25"},
                                    {"LOSS_GAMMA", "2.0"},
                                    {"PRIOR_PROB", "0.01"},
                                    {"PRE_NMS_TOP_N", "1000"},
                                    {"INFERENCE_TH", "0.05"}});
  }
  (model / "RETINANET")
      .unbuilt("RetinaNet", {{"USE_C5", "True"},
                             {"BBOX_REG_WEIGHT", "4.0"},
                             {"FG_IOU_THRESHOLD", "0.5"},
                             {"BG_IOU_THRESHOLD", "0.4"},
                             {"NMS_TH", "0.4"}});
  (root / "RETINANET")
      .unbuilt("RetinaNet", {{"RETINANET_ON", "False"},
                             {"BACKBONE", "p3p7"},
                             {"LOW_QUALITY_MATCHES", "True"},
                             {"LOW_QUALITY_THRESHOLD", "0.0"},
                             {"BBOX_REG_WEIGHT", "1.0"},
                             {"POSITIVE_OVERLAP", "0.5"},
                             {"NEGATIVE_OVERLAP", "0.4"},
                             {"SHARE_CLS_BBOX_TOWER", "False"},
                             {"CLASS_SPECIFIC_BBOX", "False"},
                             {"SOFTMAX", "False"},
                             {"NUM_MASKS_TEST", "50"},
                             {"SELFADJUST_SMOOTH_L1", "False"}});
  (root / "TEST").unbuilt("RetinaNet", {{"DETECTIONS_PER_IMG", "100"}});
  (root / "FREEANCHOR")
      .unbuilt("FreeAnchor", {{"FREEANCHOR_ON", "False"},
                              {"PRE_ANCHOR_TOPK", "50"},
                              {"BBOX_REG_WEIGHT", "0.75"},
                              {"BBOX_REG_BETA", "0.11"},
                              {"BBOX_THRESHOLD", "0.6"},
                              {"IOU_THRESHOLD", "0.3"},
                              {"FOCAL_LOSS_ALPHA", "0.5"},
                              {"FOCAL_LOSS_GAMMA", "2.0"}});
}

void declare_other_models(const Section& model) {
  model.unbuilt("keypoints", {{"KEYPOINT_ON", "False"}});
  (model / "ROI_KEYPOINT_HEAD")
      .unbuilt("keypoints", {{"FEATURE_EXTRACTOR", "KeypointRCNNFeatureExtractor"},
                             {"PREDICTOR", "KeypointRCNNPredictor"},
                             {"POOLER_RESOLUTION", "14"},
                             {"POOLER_SAMPLING_RATIO", "0"},
                             {"POOLER_SCALES", "(0.0625,)"},
                             {"NUM_CLASSES", "17"},
                             {"MLP_HEAD_DIM", "1024"},
                             {"CONV_LAYERS", "(512, 512, 512, 512, 512, 512, 512, 512)"},
                             {"RESOLUTION", "14"},
                             {"SHARE_BOX_FEATURE_EXTRACTOR", "True"}});
  model.unbuilt("training the RPN alone", {{"RPN_ONLY", "False"}});
  (model / "RESNETS").unbuilt("C4 and C5 bodies", {{"RES5_DILATION", "1"}});
  (model / "RESNETS")
      .unbuilt("deformable convolution", {{"STAGE_WITH_DCN", "(False, False, False, False)"},
                                          {"WITH_MODULATED_DCN", "False"},
                                          {"DEFORMABLE_GROUPS", "1"}});
  (model / "BACKBONE").unbuilt("this older switch for GroupNorm", {{"USE_GN", "False"}});
  (model / "ROI_MASK_HEAD")
      .unbuilt("pasting masks at the input size",
               {{"POSTPROCESS_MASKS", "False"}, {"POSTPROCESS_MASKS_THRESHOLD", "0.5"}});
  (model / "ROI_MASK_HEAD").unbuilt("another canonical pyramid level", {{"CANONICAL_LEVEL", "4"}});
  model.unbuilt("sparse masks", {{"SPARSE_MASK_ON", "False"}});
  (model / "SPARSE_MASK_HEAD")
      .unbuilt("sparse masks", {{"PREDICTOR", ""},
                                {"FEATURE_EXTRACTOR", "SparseMaskFPNFeatureExtractor"},
                                {"CONV_LAYERS", "(256, 256, 256, 256)"},
                                {"RESOLUTION", "14"}});
  (model / "FBNET")
      .unbuilt("FBNet", {{"ARCH", "default"},
                         {"ARCH_DEF", ""},
                         {"BN_TYPE", "bn"},
                         {"SCALE_FACTOR", "1.0"},
                         {"WIDTH_DIVISOR", "1"},
                         {"DW_CONV_SKIP_BN", "True"},
                         {"DW_CONV_SKIP_RELU", "True"},
                         {"DET_HEAD_LAST_SCALE", "1.0"},
                         {"DET_HEAD_BLOCKS", "()"},
                         {"DET_HEAD_STRIDE", "0"},
                         {"KPTS_HEAD_LAST_SCALE", "0.0"},
                         {"KPTS_HEAD_BLOCKS", "()"},
                         {"KPTS_HEAD_STRIDE", "0"},
                         {"MASK_HEAD_LAST_SCALE", "0.0"},
                         {"MASK_HEAD_BLOCKS", "()"},
                         {"MASK_HEAD_STRIDE", "0"},
                         {"RPN_HEAD_BLOCKS", "0"},
                         {"RPN_BN_TYPE", ""}});
}

void declare_data_and_testing(const Section& root) {
  const Section input = root / "INPUT";
  input.unbuilt(
      "colour jitter",
      {{"BRIGHTNESS", "0.0"}, {"CONTRAST", "0.0"}, {"SATURATION", "0.0"}, {"HUE", "0.0"}});
  input.unbuilt("vertical flips", {{"VERTICAL_FLIP_PROB_TRAIN", "0.0"}});
  (root / "DATASETS")
      .unbuilt("choosing and renaming classes", {{"CLASSES", "()"}, {"CLASS_MAP", "{}"}});

  const Section test = root / "TEST";
  test.unbuilt("expected results",
               {{"EXPECTED_RESULTS", "()"}, {"EXPECTED_RESULTS_SIGMA_TOL", "4"}});
  (test / "BBOX_AUG")
      .unbuilt("test-time augmentation", {{"ENABLED", "False"},
                                          {"H_FLIP", "False"},
                                          {"SCALE_H_FLIP", "False"},
                                          {"SCALES", "()"},
                                          {"MAX_SIZE", "4000"}});
  test.unbuilt(
      "test-time augmentation",
      {{"MULTI_SCLAES",
        "((480, 800), (640, 1067), (800, 1333), (960, 1600), (1120, 1867), (1280, 2133))"}});
}

}  // namespace

void declare_unbuilt_keys(const Section& root) {
  declare_dense_detectors(root);
  declare_other_models(root / "MODEL");
  declare_data_and_testing(root);
}

}  // namespace goshawk::config
