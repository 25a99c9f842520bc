// What only DETR and RF-DETR have. tests/peers/ compares their numbers.
#include "goshawk/engine/checkpoints/checkpoint.h"
#include "goshawk/ops/runtime/system.h"
#include "tests/programs/programs.h"
#include "tests/support/models.h"

namespace goshawk::test {
namespace {

class QueryModels : public Programs {
 protected:
  Finished with(const std::string& model, const Words& more,
                const std::string& program = "train_net") const {
    return run(
        program,
        Words{"--config-file", source_path("tests/fixtures/" + config_file_of(model))} + more,
        scratch.folder());
  }
};

TEST_F(QueryModels, TrainWithMoreObjectsThanQueriesAndSayWhichKeyToRaise) {
  for (const auto& [model, key] : {std::pair("detr", "MODEL.DETR.NUM_QUERIES"),
                                   {"rf_detr_seg", "MODEL.RF_DETR.NUM_QUERIES"}}) {
    const Finished finished = with(model, {key, "1", "OUTPUT_DIR", model});
    ASSERT_TRUE(succeeded(finished));
    EXPECT_THAT(finished.out, Mentions("more objects than the 1", key));
    EXPECT_THAT(finished.out, ::testing::Not(Mentions("is skipped")));
  }
}

TEST_F(QueryModels, StartFurtherQueriesAsCopiesOfTheTrainedOnes) {
  ASSERT_TRUE(succeeded(with("detr", {"--skip-test", "MODEL.DETR.NUM_QUERIES", "20",
                                      "SOLVER.BASE_LR", "1e-9", "OUTPUT_DIR", "run"})));
  const auto queries_in = [](const fs::path& file) {
    return load_checkpoint(file).model.at("query_position_embeddings.weight");
  };
  const at::Tensor trained =
      queries_in(source_path("tests/fixtures/query_models/detr.safetensors"));
  EXPECT_TRUE(at::allclose(queries_in(scratch / "run/model_final.safetensors"),
                           trained.repeat({3, 1}).slice(0, 0, 20), 1e-5, 1e-6));
}

TEST_F(QueryModels, DoNotLearnIgnoredObjectsAsBackground) {
  const std::string data = edited_shapes("crowds.json", [](Json& content) {
    for (size_t i = 3; i < content["annotations"].size(); ++i)
      content["annotations"][i]["iscrowd"] = 1;
    for (int i = 0; i < 3; ++i)
      content["annotations"][i]["category_id"] = content["categories"][i]["id"];
  });
  for (const std::string model : {"detr", "rf_detr"}) {
    const auto class_loss = [&](const std::string& crowds) {
      EXPECT_TRUE(succeeded(with(model, {"--skip-test", "DATASETS.TRAIN", data, "DATASETS.CROWDS",
                                         crowds, "OUTPUT_DIR", model + crowds})));
      double sum = 0;
      for (const Json& line : metrics(model + crowds)) sum += line["loss_ce"].get<double>();
      return sum;
    };
    EXPECT_LT(class_loss("ignore"), 0.8 * class_loss("background")) << model;
  }
}

TEST_F(QueryModels, TrainOnSlicesAndAreScoredInTiles) {
  for (const std::string model : {"detr", "rf_detr_seg"}) {
    ASSERT_TRUE(succeeded(with(model, {"INPUT.TILE_SIZE", "100", "OUTPUT_DIR", model})));
    EXPECT_GT(metrics(model).back()[model == "detr" ? "bbox/AP50" : "segm/AP50"], 0.1) << model;
  }
}

TEST_F(QueryModels, OnlyDetrsRecipeTrainsInBfloat16OnAProcessorThatHasIt) {
  const auto dtype_of = [&](const std::string& model, const std::string& folder,
                            const Words& more) {
    EXPECT_TRUE(succeeded(with(model, Words{"--skip-test", "OUTPUT_DIR", folder} + more)));
    return load_checkpoint(scratch / folder / "model_final.safetensors").dtype;
  };
  const bool has_it = ops::cpu_has_bfloat16();
  const Words as_recipe = {"FIT_TO_DATA", "True"};
  EXPECT_EQ(dtype_of("detr", "run", as_recipe), has_it ? "bfloat16" : "float32");
  EXPECT_THAT(read_text(scratch / "run/config.yml"), ::testing::ContainsRegex("DTYPE: .?auto"));
  EXPECT_EQ(dtype_of("detr", "told", as_recipe + Words{"DTYPE", "float32"}), "float32");
  EXPECT_EQ(dtype_of("detr", "plain", {}), "float32");
  EXPECT_EQ(dtype_of("rf_detr", "other", as_recipe), "float32");
}

TEST_F(QueryModels, RefuseWhatTheyCannotDoByItsKey) {
  for (const auto& [model, key, value] : {std::tuple("detr", "MODEL.MASK_ON", "True"),
                                          {"detr", "TEST.BBOX_AUG.ENABLED", "True"},
                                          {"detr", "MODEL.BACKBONE.CONV_BODY", "R-18-FPN"},
                                          {"detr", "MODEL.DETR.ENCODER_HEADS", "5"},
                                          {"rf_detr", "MODEL.KEYPOINT_ON", "True"},
                                          {"rf_detr", "INPUT.RESIZE", "short_side"},
                                          {"rf_detr", "INPUT.MIN_SIZE_TEST", "97"}})
    EXPECT_THAT(failure(with(model, {"--dry-run", key, value})), Mentions(key));
}

TEST_F(QueryModels, DetrTrainsOnAVit) {
  ASSERT_TRUE(succeeded(
      with("detr", {"MODEL.WEIGHT", "", "MODEL.BACKBONE.CONV_BODY", "ViT", "MODEL.VIT.WIDTH", "12",
                    "MODEL.VIT.DEPTH", "2", "MODEL.VIT.OUT_BLOCKS", "(2,)", "OUTPUT_DIR", "run"})));
  EXPECT_THAT(validations(), ::testing::ElementsAre("val at 4"));
}

}  // namespace
}  // namespace goshawk::test
