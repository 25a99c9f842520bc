// Train, pre-label, correct, retrain, compare.

#include "goshawk/base/files.h"
#include "goshawk/engine/checkpoints/checkpoint.h"
#include "tests/programs/programs.h"
#include "tests/support/models.h"

namespace goshawk::test {
namespace {

class Loop : public Programs {
 protected:
  Finished program(const std::string& name, const Words& words) const {
    Finished finished = run(name, words, scratch.folder());
    EXPECT_TRUE(succeeded(finished));
    return finished;
  }

  Finished first_run(const std::string& model, const Words& more = {}) const {
    return program("train_net",
                   Words{"--config-file", source_path("tests/fixtures/" + config_file_of(model)),
                         "SOLVER.MAX_ITER", "1", "OUTPUT_DIR", "run"} +
                       more);
  }

  /// The shapes' validation set, with each image `times` over under other names.
  fs::path repeated_shapes(const std::string& name, int times) const {
    return edited_shapes(name, [&](Json& content) {
      const Json once = content;
      content["images"] = content["annotations"] = Json::array();
      for (int turn = 1; turn <= times; ++turn) {
        const auto own = [&](const Json& id) { return turn * 100000 + id.get<int>(); };
        for (Json image : once["images"]) {
          const fs::path copy = scratch / fmt::format("{}.png", own(image["id"]));
          fs::copy_file(image["file_name"], copy, fs::copy_options::skip_existing);
          image.update({{"id", own(image["id"])}, {"file_name", copy}});
          content["images"].push_back(image);
        }
        for (Json object : once["annotations"]) {
          object.update({{"id", own(object["id"])}, {"image_id", own(object["image_id"])}});
          content["annotations"].push_back(object);
        }
      }
    });
  }

  Words lines_of(const std::string& file) const { return read_lines(scratch / file, kAnySize); }
};

class WholeLoop : public Loop, public ::testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Each, WholeLoop,
                         ::testing::Values("mask_fpn", "keypoint_fpn", "retinanet", "detr",
                                           "rf_detr_seg"),
                         name_of_test);

TEST_P(WholeLoop, GoesFromOneRunToAComparisonWithTheNext) {
  EXPECT_THAT(first_run(GetParam()).out,
              Mentions("Summary", "(threshold 0.", "predict_net --ckpt run"));
  program("predict_net", {"--ckpt", "run", "--format", "coco,yolo,label-studio,csv", "--output",
                          "pre", shapes("images/11.png"), shapes("images/12.png")});

  // Each has the detections that reach their class's threshold.
  std::map<std::string, double> thresholds;
  for (const Category& category : load_checkpoint(scratch / "run/model_best.safetensors").classes)
    thresholds[category.name] = category.threshold.value_or(2);
  size_t kept = 0;
  for (const Json& picture : read_json(scratch / "pre/predictions.json")) {
    for (const Json& one : picture["detections"])
      kept += one["score"] >= thresholds.at(one["class"]) ? 1 : 0;
  }
  ASSERT_GT(kept, 2U);
  EXPECT_EQ(lines_of("pre/detections.csv").size(), kept + 1);
  EXPECT_EQ(lines_of("pre/counts.csv").size(), 3U);
  for (const char* labels : {"pre/coco.json", "pre/yolo", "pre/label_studio.json"}) {
    const Json report =
        Json::parse(program("check_dataset", {labels, "--json", "--sheet", ""}).out);
    EXPECT_EQ(report["images"], 2) << labels;
    EXPECT_EQ(report["annotations"], kept) << labels;
  }

  program("train_net", {"--config-file", "finetune/from_weights.yaml", "MODEL.WEIGHT", "run",
                        "DATASETS.TRAIN", "pre/coco.json", "SOLVER.MAX_ITER", "2", "FIT_TO_DATA",
                        "False", "MODEL.DEVICE", "cpu", "OUTPUT_DIR", "second"});
  fs::rename(scratch / "run", scratch / "moved run");
  const std::string data = shapes(GetParam() == "keypoint_fpn" ? "val_keypoints.json" : "val.json");
  program("test_net", {"--ckpt", "moved run", "DATASETS.TEST", data});
  const Json comparison = Json::parse(
      program("compare_runs", {"moved run", "second", "--json", "DATASETS.TEST", data}).out);
  EXPECT_EQ(comparison["runs"][0]["scores"],
            read_json(scratch / "moved run/inference" / fs::path(data).stem() / "metrics.json"));
  EXPECT_GT(comparison["runs"][1]["scores"]["bbox/AP50"], 0.2);
  EXPECT_TRUE(comparison["settings"].contains("SOLVER.BASE_LR"));
  EXPECT_TRUE(is_file(scratch / "outputs/comparison/comparison.html"));
}

TEST_F(Loop, RetrainingKeepsEachImageOnItsSide) {
  const auto held_out = [&](const std::string& folder) {
    std::set<int> ids;
    for (const Json& one : read_json(scratch / folder / "inference/pets_held_out/bbox.json"))
      ids.insert(one["image_id"].get<int>());
    return ids;
  };
  first_run("faster_fpn", {"DATASETS.TRAIN", repeated_shapes("pets.json", 2), "DATASETS.TEST", "()",
                           "DATASETS.VAL_FRACTION", "0.5"});
  program("train_net", {"--config-file", "finetune/from_weights.yaml", "MODEL.WEIGHT", "run",
                        "DATASETS.TRAIN", repeated_shapes("pets.json", 4), "SOLVER.MAX_ITER", "1",
                        "MODEL.DEVICE", "cpu", "OUTPUT_DIR", "second"});
  std::set<int> old_images = held_out("second");
  std::erase_if(old_images, [](int id) { return id >= 300000; });
  EXPECT_EQ(old_images.size(), 6U);
  EXPECT_EQ(old_images, held_out("run"));
}

TEST_F(Loop, ComparisonTellsAGainFromNoise) {
  first_run("faster_fpn");
  program("train_net",
          {"--config-file", source_path("tests/fixtures/" + config_file_of("faster_fpn")),
           "--skip-test", "SOLVER.MAX_ITER", "1", "MODEL.ROI_HEADS.DETECTIONS_PER_IMG", "1",
           "OUTPUT_DIR", "blind"});
  const Words set = {"DATASETS.TEST", repeated_shapes("pets.json", 2)};
  EXPECT_THAT(program("compare_runs", Words{"blind", "run"} + set).out,
              Mentions("run is better than blind", "DETECTIONS_PER_IMG"));
  EXPECT_THAT(program("compare_runs", Words{"run", "run/model_final.safetensors"} + set).out,
              Mentions("cannot be told from"));
  EXPECT_THAT(program("compare_runs", {"blind", "run"}).out, Mentions("on 10 images or more"));
}

TEST_F(Loop, RanksPlantedMistakesFirst) {
  first_run("mask_fpn");
  const fs::path data = edited_shapes("wrong.json", [](Json& content) {
    Json& objects = content["annotations"];
    std::ranges::sort(objects.get_ref<Json::array_t&>(), std::greater(),
                      [](const Json& one) { return one["area"].get<double>(); });
    for (Json& object : objects) object.erase("segmentation");
    const Json& classes = content["categories"];
    objects[1]["category_id"] =
        classes[objects[1]["category_id"] == classes[0]["id"] ? 1 : 0]["id"];
    objects[2]["bbox"][2] = objects[2]["bbox"][2].get<double>() * 0.4;
    objects.erase(0);
  });
  fs::copy_file(shapes("images/11.png"), scratch / "new.png");
  program("check_dataset", {data, "--ckpt", "run", "--sheet", "", "--unlabelled", "new.png",
                            "--unlabelled", shapes("images/12.png"), "MODEL.MASK_ON", "False"});
  const Words rows = lines_of("outputs/review/label_mistakes.csv");
  ASSERT_GE(rows.size(), 4U);
  EXPECT_THAT(rows[1] + rows[2] + rows[3],
              Mentions(",missing,", ",wrong class,", ",badly placed,"));
  EXPECT_EQ(lines_of("outputs/review/to_label.csv").size(), 2U);  // the other has labels
}

TEST_F(Loop, NamesStayTextInTablesAndPages) {
  const std::string data = edited_shapes("names.json", [](Json& content) {
    content["categories"][0]["name"] = "=1+1";
    content["categories"][1]["name"] = "<b>\"a\",";
  });
  first_run("faster_fpn", {"DATASETS.TRAIN", data, "DATASETS.TEST", data});
  fs::copy_file(shapes("images/11.png"), scratch / "=2+2.png");
  program("predict_net",
          {"--ckpt", "run", "--format", "csv,label-studio", "--output", "pre", "=2+2.png"});
  EXPECT_THAT(read_text(scratch / "pre/counts.csv"),
              Mentions(",'=1+1,", R"(,"<b>""a"",",)", "\n'=2+2.png,"));
  EXPECT_THAT(read_text(scratch / "pre/detections.csv"), Mentions("\n'=2+2.png,'=1+1,"));
  program("compare_runs", {"run", "run/model_final.safetensors"});
  for (const char* page : {"pre/label_studio.xml", "outputs/comparison/comparison.html"})
    EXPECT_THAT(read_text(scratch / page),
                ::testing::AllOf(HasSubstr("&#60;b"), ::testing::Not(HasSubstr("<b>\"a"))))
        << page;
}

TEST_F(Loop, HelpHasExamplesAndListsWhatThereIs) {
  for (const std::string name : {"train_net", "test_net", "predict_net", "export_net",
                                 "check_dataset", "compare_runs", "eval_coco", "launch_net"})
    EXPECT_THAT(program(name, {"--help"}).out, Mentions("Examples:\n  " + name));
  EXPECT_THAT(failure(run("train_net", {"--config-file", "finetune/yolo.yaml"}, scratch.folder())),
              Mentions("detr.yaml", "mask_rcnn.yaml"));
  EXPECT_THAT(program("train_net", {"--list-keys", "warmup"}).out,
              ::testing::AllOf(HasSubstr("SOLVER.WARMUP_ITERS"),
                               ::testing::Not(HasSubstr("ANCHOR_SIZES"))));
}

}  // namespace
}  // namespace goshawk::test
