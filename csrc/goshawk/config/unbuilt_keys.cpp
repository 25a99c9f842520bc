// Keys of features that Goshawk lacks. They are accepted at their defaults, because a config.yml
// saved by the older frameworks lists them all, and refused at any other value.

#include "goshawk/config/schema.h"

namespace goshawk::config {
namespace {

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

void declare_testing(const Section& root) {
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
  declare_other_models(root / "MODEL");
  declare_testing(root);
}

}  // namespace goshawk::config
