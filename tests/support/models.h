#pragma once

#include "tests/support/scratch.h"

// The narrow, trained models that tests of every kind of model run on.

namespace goshawk::test {

/// Those that the original code's results are known for.
inline std::vector<std::string> reference_models() {
  return {"faster_fpn",   "mask_fpn",      "mask_gn",   "mask_c4",
          "keypoint_fpn", "faster_mdconv", "retinanet", "free_anchor"};
}

inline std::vector<std::string> every_model() {
  std::vector<std::string> models = reference_models();
  models.insert(models.end(), {"rpn_fpn", "detr", "rf_detr", "rf_detr_seg"});
  return models;
}

inline bool is_query_based(const std::string& model) {
  return model.find("detr") != std::string::npos;
}

/// Its config, under tests/fixtures.
inline std::string config_file_of(const std::string& model) {
  if (is_query_based(model)) return "query_models/" + model + ".yaml";
  return model == "rpn_fpn" ? "rpn_fpn.yaml" : "reference/" + model + "/config.yaml";
}

inline std::string name_of_test(const ::testing::TestParamInfo<std::string>& test) {
  return test.param;
}

}  // namespace goshawk::test
