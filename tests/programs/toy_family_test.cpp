// A family that is added from one file and one line of the table gets all that the others have.

#include "goshawk/engine/checkpoints/checkpoint.h"
#include "tests/programs/jobs.h"

namespace goshawk::test {
namespace {

class AddedFamily : public Jobs {
 protected:
  static Words toy(const std::string& program, const Words& more) {
    return tiny(program_path("../tests/toy_" + program),
                Words{"MODEL.META_ARCHITECTURE", "Toy", "MODEL.MASK_ON", "False"} + more);
  }

  Finished alone(const Words& words) const { return start_bare({kOneThread}, words).finish(); }

  NamedTensors weights(const std::string& folder) const {
    return load_checkpoint(scratch / folder / "model_final.safetensors").model;
  }
};

TEST_F(AddedFamily, HasItsOwnKeyAndLoss) {
  const Words once = {"--skip-test", "SOLVER.MAX_ITER", "1", "MODEL.TOY.BOX_WEIGHT"};
  for (const char* weight : {"1", "3"})
    ASSERT_TRUE(succeeded(alone(toy("train_net", once + Words{weight, "OUTPUT_DIR", weight}))));
  const auto loss = metrics("1").at(0).at("loss_toy_box").get<double>();
  EXPECT_GT(loss, 0);
  EXPECT_NEAR(metrics("3").at(0).at("loss_toy_box"), 3 * loss, 1e-5);

  EXPECT_THAT(failure(alone(toy("train_net", once + Words{"-1"}))),
              HasSubstr("MODEL.TOY.BOX_WEIGHT must be a number from 0"));
  EXPECT_THAT(failure(train({"MODEL.TOY.BOX_WEIGHT", "1"})), HasSubstr("not a config key"));
}

TEST_F(AddedFamily, LearnsAndResumesToTheSameBits) {
  const std::string data = first_shapes(2, 2);
  for (const auto& [folder, until] : {std::pair("unbroken", "30"), {"run", "10"}, {"run", "30"}}) {
    ASSERT_TRUE(succeeded(alone(
        toy("train_net", {"--skip-test", "DATASETS.TRAIN", data, "SOLVER.MAX_ITER", until,
                          "SOLVER.CHECKPOINT_PERIOD", "10", "SOLVER.WARMUP_ITERS", "0",
                          "SOLVER.STEPS", "()", "SOLVER.DECAY", "step", "OUTPUT_DIR", folder}))));
  }
  const std::vector<Json> lines = metrics("run");
  EXPECT_EQ(lines, metrics("unbroken"));
  EXPECT_LT(lines.at(29).at("loss"), 0.7 * lines.at(0).at("loss").get<double>());
  const NamedTensors expected = weights("unbroken");
  for (const auto& [name, tensor] : weights("run"))
    EXPECT_TRUE(tensor.equal(expected.at(name))) << name;
}

TEST_F(AddedFamily, TrainsAndValidatesOnTwoRanksAsOnOne) {
  for (const int ranks : {1, 2})
    ASSERT_TRUE(succeeded(launch(ranks, toy("train_net", {"SOLVER.IMS_PER_BATCH", "2", "OUTPUT_DIR",
                                                          std::to_string(ranks)}))));
  expect_same_run("2", "1");
  EXPECT_TRUE(metrics("2").back().contains("val_loss_toy_box"));
  EXPECT_EQ(read_json(scratch / "2/inference/val/bbox.json").size(),
            read_json(shapes("val.json"))["images"].size());
  EXPECT_THAT(read_text(scratch / "2/report.html"), Mentions("Toy on R-", "loss_toy_class"));
}

TEST_F(AddedFamily, IsTestedExportedAndPredictsFromItsWeightsAlone) {
  ASSERT_TRUE(succeeded(alone(toy("train_net", {}))));
  const Json scored = read_json(scratch / "run/inference/val/bbox.json");
  ASSERT_TRUE(succeeded(
      alone(toy("test_net", {"--ckpt", "run/model_final.safetensors", "OUTPUT_DIR", "test"}))));
  EXPECT_EQ(read_json(scratch / "test/inference/val/bbox.json"), scored);

  const Words exporting = {"../tests/toy_export_net", "--ckpt", "run/model_final.safetensors",
                           "--format"};
  EXPECT_THAT(failure(alone(exporting + Words{"pth", "--output", "toy.pth"})),
              HasSubstr("--format safetensors"));
  ASSERT_TRUE(succeeded(alone(exporting + Words{"safetensors", "--output", "toy.safetensors"})));

  const Json image = read_json(shapes("val.json"))["images"][0];
  ASSERT_TRUE(succeeded(alone({"../tests/toy_predict_net", "--ckpt", "toy.safetensors", "--output",
                               "found", shapes(image["file_name"])})));
  const Json found = read_json(scratch / "found/predictions.json")[0]["detections"];
  const auto expected =
      std::ranges::find(scored, image["id"], [](const Json& one) { return one["image_id"]; });
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0]["category_id"], expected->at("category_id"));
  EXPECT_NEAR(found[0]["bbox"][2], expected->at("bbox")[2], 1e-3);
}

TEST_F(AddedFamily, KeepsTheRowsOfItsClassesWhenItLearnsFewer) {
  ASSERT_TRUE(succeeded(alone(toy("train_net", {"--skip-test"}))));
  const std::string last =
      load_checkpoint(scratch / "run/model_final.safetensors").classes.back().name;
  ASSERT_TRUE(
      succeeded(alone(toy("train_net", {"--skip-test", "MODEL.WEIGHT", "run", "DATASETS.CLASSES",
                                        last, "SOLVER.BASE_LR", "0", "OUTPUT_DIR", "fewer"}))));
  const at::Tensor before = weights("run").at("toy.logits.weight");
  EXPECT_TRUE(weights("fewer").at("toy.logits.weight").equal(at::stack({before[0], before[-1]})));
}

TEST_F(AddedFamily, IsExportedToOnnxWithNoCodeForIt) {
  ASSERT_TRUE(succeeded(
      alone(toy("train_net", {"--skip-test", "SOLVER.MAX_ITER", "1", "OUTPUT_DIR", "run"}))));
  EXPECT_TRUE(succeeded(alone({program_path("../tests/toy_export_net"), "--ckpt", "run", "--format",
                               "onnx", "--output", "toy.onnx"})));
  EXPECT_GT(fs::file_size(scratch / "toy.onnx"), 10000U);
}

}  // namespace
}  // namespace goshawk::test
