// The guards, resuming and several ranks, for every kind of model.

#include "tests/programs/jobs.h"
#include "tests/support/models.h"

namespace goshawk::test {
namespace {

class EveryModel : public Jobs, public ::testing::WithParamInterface<std::string> {
 protected:
  static Words command(const Words& more) {
    return Words{"train_net", "--config-file",
                 source_path("tests/fixtures/" + config_file_of(GetParam())),
                 "SOLVER.SCALE_WITH_BATCH", "False"} +
           more;
  }

  Finished alone(const Words& more) const {
    return start_bare({kOneThread}, command(more)).finish();
  }

  std::string two_images(int labelled) const {
    return first_shapes(2, labelled,
                        GetParam() == "keypoint_fpn" ? "val_keypoints.json" : "val.json");
  }
};
INSTANTIATE_TEST_SUITE_P(Each, EveryModel, ::testing::ValuesIn(every_model()), name_of_test);

TEST_P(EveryModel, EndsWithADiagnosisAtAHopelessLearningRate) {
  const Finished finished = alone({"SOLVER.BASE_LR", "1e6", "SOLVER.MAX_ITER", "50", "OUTPUT_DIR",
                                   "run", "INPUT.MIN_SIZE_TRAIN", "128"});
  EXPECT_THAT(failure(finished, 3),
              Mentions("diverged at iteration", ".png", "SOLVER.BASE_LR is 1000000", "5 rollbacks",
                       "last good checkpoint"));
  EXPECT_THAT(finished.out, Mentions("is skipped", "rollback 5 of 5"));
  EXPECT_FALSE(is_present(scratch / "run/last_checkpoint"));
}

TEST_P(EveryModel, ResumesToTheSameBits) {
  const Words random = {"--skip-test",
                        "INPUT.HORIZONTAL_FLIP_PROB_TRAIN",
                        "0.5",
                        "INPUT.MIN_SIZE_TRAIN",
                        is_query_based(GetParam()) ? "(96, 128)" : "(100, 128)",
                        "MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE",
                        "16",
                        "MODEL.RPN.BATCH_SIZE_PER_IMAGE",
                        "32"};
  for (const auto& [folder, iterations] : {std::pair("unbroken", "4"), {"run", "2"}, {"run", "4"}})
    ASSERT_TRUE(
        succeeded(alone(random + Words{"SOLVER.MAX_ITER", iterations, "OUTPUT_DIR", folder})));
  EXPECT_EQ(metrics("run").size(), 4U);
  EXPECT_EQ(metrics("run"), metrics("unbroken"));
  const NamedTensors expected = load_checkpoint(scratch / "unbroken/model_final.safetensors").model;
  for (const auto& [name, tensor] : load_checkpoint(scratch / "run/model_final.safetensors").model)
    EXPECT_TRUE(tensor.equal(expected.at(name))) << name;
}

TEST_P(EveryModel, TrainsAndValidatesOnTwoRanksWhileOneHasOnlyAnEmptyImage) {
  const std::string data = two_images(1);
  for (const int ranks : {1, 2}) {
    ASSERT_TRUE(
        succeeded(launch(ranks, command({"DATASETS.TRAIN", data, "SOLVER.IMS_PER_BATCH", "2",
                                         "SOLVER.MAX_ITER", "3", "MODEL.RPN.FPN_POST_NMS_PER_BATCH",
                                         "False", "OUTPUT_DIR", std::to_string(ranks)}))));
  }
  EXPECT_EQ(metrics("1").size(), 4U);
  expect_same_run("2", "1");
}

TEST_P(EveryModel, PredictsFromItsCheckpointAndFromAnExport) {
  ASSERT_TRUE(succeeded(alone({"--skip-test", "SOLVER.MAX_ITER", "1", "OUTPUT_DIR", "run"})));
  const auto predictions = [&](const Words& weights) {
    EXPECT_TRUE(
        succeeded(run("predict_net", weights + Words{"--output", "out", shapes("images/11.png")},
                      scratch.folder())));
    Json found = read_json(scratch / "out/predictions.json").at(0)["detections"];
    for (Json& one : found)
      one = {one["bbox"], one["score"], one["segmentation"], one["keypoints"].size()};
    return found;
  };
  const Json found = predictions({"--ckpt", "run"});
  EXPECT_GT(found.at(0)[1], 0.3);
  const char* const format = is_query_based(GetParam()) ? "safetensors" : "pth";
  ASSERT_TRUE(succeeded(run(
      "export_net", {"--ckpt", "run", "--format", format, "--output", "model"}, scratch.folder())));
  EXPECT_EQ(predictions({"--ckpt", "model", "--config-file", "run/config.yml"}), found);
}

}  // namespace
}  // namespace goshawk::test
