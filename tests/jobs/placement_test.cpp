// Whole runs on a GPU or its stand-in.

#include "goshawk/data/io/decode.h"
#include "goshawk/jobs/setup/device_settings.h"
#include "goshawk/jobs/trained_model.h"
#include "goshawk/jobs/training.h"
#include "tests/support/models.h"
#include "tests/support/tensors.h"
#include "tests/support/tiny_run.h"

namespace goshawk::test {
namespace {

using Words = std::vector<std::string>;

class Placing : public OnAccelerator {
 protected:
  Config config_of(const std::string& file, const std::string& folder, Words overrides) const {
    overrides.insert(overrides.end(), {"OUTPUT_DIR", scratch / folder, "MODEL.DEVICE",
                                       folder == "cpu" ? "cpu" : accelerator_name()});
    return load_config(source_path("tests/fixtures/" + file),
                       uses_defaults ? overrides : as_on_the_cpu(overrides));
  }

  /// On the CPU if `folder` is "cpu".
  std::vector<Json> train(const std::string& file, const std::string& folder,
                          const Words& overrides, bool skip_test = false) {
    Training(config_of(file, folder, overrides), {.skip_test = skip_test}).run();
    return read_json_lines(scratch / folder / "metrics.jsonl");
  }

  static void expect_same_losses(const std::vector<Json>& found, const std::vector<Json>& expected,
                                 double tolerance = 1e-3) {
    ASSERT_EQ(found.size(), expected.size());
    for (size_t i = 0; i < found.size(); ++i) {
      const char* const name = expected[i].contains("dataset") ? "val_loss" : "loss";
      EXPECT_NEAR(found[i].at(name), expected[i].at(name),
                  tolerance * expected[i][name].get<double>())
          << "line " << i + 1;
    }
  }

  Scratch scratch;
  bool uses_defaults = false;
};

class EachDetector : public Placing, public ::testing::WithParamInterface<std::string> {
 protected:
  std::string file = config_file_of(GetParam());
};
INSTANTIATE_TEST_SUITE_P(Accelerator, EachDetector, ::testing::ValuesIn(every_model()),
                         name_of_test);

TEST_P(EachDetector, TrainsValidatesSavesAndResumesAsOnTheCpu) {
  const auto until = [](const char* iterations) {
    return Words{"SOLVER.MAX_ITER",          iterations, "SOLVER.EMA_DECAY", "0.9",
                 "SOLVER.CHECKPOINT_PERIOD", "2"};
  };
  train(file, "device", until("1"), /*skip_test=*/true);
  const std::vector<Json> found = train(file, "device", until("2"));
  const std::vector<Json> expected = train(file, "cpu", until("2"));
  expect_same_losses(found, expected);
  const char* const score = GetParam() == "rpn_fpn" ? "box_proposal/AR@100" : "bbox/AP";
  EXPECT_NEAR(found.at(2).at(score), expected.at(2).at(score), 1e-3);
  EXPECT_GT(found[2][score], 0.1);
}

TEST_F(Placing, ImagesInBatchesGiveWhatEachGivesAlone) {
  const fs::path folder = source_path("tests/fixtures/reference");
  const auto model_on = [&](const std::string& name) {
    return TrainedModel({.weights = folder / "mask_fpn/model.pth",
                         .config_file = folder / "mask_fpn/config.yaml",
                         .overrides = as_on_the_cpu(),
                         .device = name});
  };
  // Three of one padded size, of which one has another size before the padding, and one that is
  // wide.
  const cv::Mat first = decode_upright(folder / "shapes/images/11.png", {});
  const cv::Mat second = decode_upright(folder / "shapes/images/12.png", {});
  const std::vector<cv::Mat> images = {first, second, second.colRange(0, 288),
                                       first.colRange(8, 278)};
  const TrainedModel batched = model_on(accelerator_name());
  ASSERT_TRUE(batched.predictor().uses_batches());
  const std::vector<Predictions> found = batched.predict(images);
  const std::vector<Predictions> expected = model_on("cpu").predict(images);
  for (size_t i = 0; i < images.size(); ++i) {
    const Result& best = found.at(i).objects.at(0);
    const Result& alone = expected.at(i).objects.at(0);
    EXPECT_NEAR(best.score, alone.score, 1e-3) << i;
    EXPECT_NEAR(best.bounds().x, alone.bounds().x, 0.05) << i;
    EXPECT_NEAR(best.bounds().width, alone.bounds().width, 0.05) << i;
    EXPECT_EQ(best.mask.value_or(Rle()).width, images[i].cols);
  }
}

TEST_F(Placing, BatchNormAndIgnoredObjectsAreOnTheDeviceToo) {
  const Words settings = {"MODEL.RESNETS.TRANS_FUNC", "BottleneckWithBatchNorm",
                          "DATASETS.CLASS_MAP",       "{disc: ignore}",
                          "SOLVER.MAX_ITER",          "2"};
  expect_same_losses(train("tiny.yaml", "device", settings), train("tiny.yaml", "cpu", settings));
}

TEST_F(Placing, ThawedBatchNormTrainsInTheHeadsWithOrWithoutPositives) {
  for (const std::string fraction : {"0.25", "0"}) {
    const Words settings = {"MODEL.TRAIN_BN",
                            "True",
                            "MODEL.FPN.USE_FROZEN_BN",
                            "True",
                            "MODEL.FPN.USE_GN",
                            "False",
                            "MODEL.ROI_MASK_HEAD.USE_FROZEN_BN",
                            "True",
                            "MODEL.ROI_MASK_HEAD.USE_GN",
                            "False",
                            "MODEL.ROI_HEADS.POSITIVE_FRACTION",
                            fraction,
                            "SOLVER.MAX_ITER",
                            "2"};
    expect_same_losses(train("tiny.yaml", "device", settings, true),
                       train("tiny.yaml", "cpu", settings, true));
    for (const char* folder : {"device", "cpu"}) {
      const NamedTensors saved =
          load_checkpoint(scratch / folder / "model_final.safetensors").model;
      const auto has_moved = [&](const std::string& layer) {
        return (saved.at(layer + ".running_var") != 1).any().item<bool>();
      };
      EXPECT_TRUE(has_moved("backbone.fpn.fpn_inner1.1"));
      EXPECT_EQ(has_moved("roi_heads.mask.feature_extractor.mask_fcn1.1"), fraction != "0");
      fs::remove_all(scratch / folder);
    }
  }
}

TEST_F(Placing, LabelMapsTrainAndScoreAsOnTheCpu) {
  const Words settings = {
      "SOLVER.BASE_LR",       "1e-6",     "TEST.SEMANTIC.MODE",      "msfc",
      "TEST.SEMANTIC.SCALES", "(0.5, 1)", "TEST.SEMANTIC.CROP_SIZE", "(64, 64)"};
  const std::vector<Json> found = train("bisenetv2.yaml", "device", settings);
  const std::vector<Json> expected = train("bisenetv2.yaml", "cpu", settings);
  expect_same_losses(found, expected);
  EXPECT_NEAR(found.at(2).at("semantic/mIoU"), expected.at(2).at("semantic/mIoU"), 1e-3);
}

TEST_F(Placing, GraphsGiveTheRunThatPlainPassesDo) {
  // Two listed shapes and, when both images are large, one that is not.
  Words settings = {"INPUT.MIN_SIZE_TRAIN",
                    "(32, 40, 64, 100)",
                    "INPUT.PAD_TO_SHAPES",
                    "((64, 64), (96, 96))",
                    "SOLVER.MICRO_BATCHES",
                    "2",
                    "SOLVER.MAX_ITER",
                    "10",
                    "SOLVER.CHECKPOINT_PERIOD",
                    "5",
                    "SOLVER.WARMUP_ITERS",
                    "0",
                    "DETERMINISTIC",
                    "True"};
  const std::vector<Json> expected = train("tiny.yaml", "plain", settings);
  settings.insert(settings.end(), {"MODEL.CUDA_GRAPHS", "True"});
  const std::vector<Json> found = train("tiny.yaml", "graphs", settings);
  EXPECT_THAT(read_text(scratch / "graphs/log.txt"),
              Mentions("graphs for 1 images of 64×64", "96×96", "Add that shape"));
  expect_same_losses(found, expected, 1e-5);
  EXPECT_NEAR(found.at(10)["grad_norm"], expected.at(10)["grad_norm"], 1e-4);
  if (device == at::kCUDA) return;
  EXPECT_GE(stand_in().replays, 12);
  EXPECT_LT(stand_in().replays, 40);
}

TEST_F(Placing, ChoosesHalfPrecisionShapesAndGraphsByItself) {
  uses_defaults = true;
  const std::vector<Json> found = train("tiny.yaml", "device", {"SOLVER.MAX_ITER", "2"}, true);
  EXPECT_THAT(read_text(scratch / "device/log.txt"),
              Mentions("float16", "padded shapes: (96, 128)", "with CUDA graphs", "Recorded the"));
  expect_same_losses(found, train("tiny.yaml", "cpu", {"SOLVER.MAX_ITER", "2"}, true), 0.1);
  EXPECT_THAT(read_text(scratch / "cpu/log.txt"), HasSubstr("in float32\n  iterations"));
  // The saved config leaves all three to the next device.
  const Config saved = load_config(scratch / "device/config.yml", {});
  EXPECT_TRUE(saved.model.dtype_is_auto && saved.input.padded_shapes_are_auto &&
              saved.model.cuda_graphs_are_auto);

  train("tiny.yaml", "norm",
        {"SOLVER.MAX_ITER", "1", "MODEL.RESNETS.TRANS_FUNC", "BottleneckWithBatchNorm"}, true);
  EXPECT_THAT(read_text(scratch / "norm/log.txt"), HasSubstr("without CUDA graphs"));
  EXPECT_STREQ(dtype_for_capability(75), "float16");
  EXPECT_STREQ(dtype_for_capability(80), "bfloat16");
}

TEST_F(Placing, AResumedRunKeepsItsPrecisionUnlessToldOtherwise) {
  uses_defaults = true;
  const auto dtype_after = [&](const std::string& folder, const Words& overrides) {
    train("tiny.yaml", folder, overrides, /*skip_test=*/true);
    return load_checkpoint(scratch / folder / "model_final.safetensors").dtype;
  };
  EXPECT_EQ(dtype_after("device", {"SOLVER.MAX_ITER", "1", "DTYPE", "float32"}), "float32");
  EXPECT_EQ(dtype_after("device", {"SOLVER.MAX_ITER", "2"}), "float32");
  EXPECT_EQ(dtype_after("device", {"SOLVER.MAX_ITER", "3", "DTYPE", "float16"}), "float16");

  // So does one that moves to another device.
  EXPECT_EQ(dtype_after("cpu", {"SOLVER.MAX_ITER", "1"}), "float32");
  fs::rename(scratch / "cpu", scratch / "moved");
  EXPECT_EQ(dtype_after("moved", {"SOLVER.MAX_ITER", "2"}), "float32");
}

TEST_F(Placing, ASnapshotIsOfItsMomentAndTakesOneCopyToTheHost) {
  const TinyRun run(as_on_the_cpu({"MODEL.DEVICE", accelerator_name()}));
  const Parameter last = run.network.parameters.trainable().back();
  const Tensor before = run.weights();
  const int reads = stand_in().reads;
  const Checkpoint snapshot = run.state.start_snapshot();
  EXPECT_LE(stand_in().reads - reads, 1);
  last.value.detach().fill_(NAN);
  run.state.downloader.wait();
  EXPECT_TRUE(close(snapshot.model.at(last.name), before));
  EXPECT_EQ(first_not_finite(snapshot), std::nullopt);
  EXPECT_EQ(first_not_finite(run.state.handles()), last.name);
}

TEST_F(Placing, GoesOnWithoutGraphsThatCannotBeRecorded) {
  if (device == at::kCUDA) return;  // only the stand-in can be broken
  Words settings = {"SOLVER.MAX_ITER", "2", "INPUT.PAD_TO_SHAPES", "auto"};
  const std::vector<Json> expected = train("tiny.yaml", "plain", settings, /*skip_test=*/true);
  settings.insert(settings.end(), {"MODEL.CUDA_GRAPHS", "True"});
  stand_in().cannot_record = true;
  const std::vector<Json> found = train("tiny.yaml", "graphs", settings, /*skip_test=*/true);
  stand_in().cannot_record = false;
  expect_same_losses(found, expected, 1e-6);
  EXPECT_THAT(read_text(scratch / "graphs/log.txt"), HasSubstr("goes on without them"));
}

class Steps : public OnAccelerator {
 protected:
  /// The reads and the slow uploads of each whole step but the last.
  static std::vector<int> waits_of(Words overrides, const Tampered::Tamper& fault,
                                   const std::string& file = "tiny.yaml") {
    overrides.insert(overrides.end(),
                     {"MODEL.DEVICE", accelerator_name(), "SOLVER.SCALE_WITH_BATCH", "False",
                      "SOLVER.MAX_ITER", "3", "SOLVER.CHECKPOINT_PERIOD", "9"});
    TinyRun run(as_on_the_cpu(overrides), {}, file);
    const auto counting = count_waits_for_gpu();
    std::vector<int> waits;
    run.tamper([&](int call, const Batch& batch, Losses& losses) {
      if (fault) fault(call, batch, losses);
      const int since_last = stand_in().reads.exchange(0) + stand_in().slow_uploads.exchange(0);
      if (call > 1) waits.push_back(since_last);
    });
    run.train();
    return waits;
  }
};

TEST_F(Steps, ReadTheDeviceAtMostTwiceWhateverTheBatch) {
  for (const char* images : {"1", "4"})
    EXPECT_THAT(waits_of({"SOLVER.IMS_PER_BATCH", images, "SOLVER.CLIP_GRAD_NORM", "1",
                          "SOLVER.EMA_DECAY", "0.9"},
                         {}),
                ElementsAre(2, 2));
  for (const std::string model :
       {"faster_fpn", "faster_mdconv", "rpn_fpn", "retinanet", "free_anchor"})
    EXPECT_THAT(waits_of({}, {}, config_file_of(model)), ElementsAre(1, 1)) << model;
  EXPECT_THAT(waits_of({}, {}, "bisenetv2.yaml"), ElementsAre(1, 1));
  // All matchings take one read, and one copy back. Masks take another read.
  for (const auto& [model, waits] : {std::pair("detr", 3), {"rf_detr", 3}, {"rf_detr_seg", 4}})
    EXPECT_THAT(waits_of({}, {}, config_file_of(model)), ElementsAre(waits, waits)) << model;
  for (const std::string model : {"mask_c4", "keypoint_fpn"})
    EXPECT_THAT(waits_of({}, {}, config_file_of(model)), ElementsAre(2, 2)) << model;
}

TEST_F(Steps, OfMaskRcnnMakeFewLaunches) {
  if (device == at::kCUDA) return;  // only the stand-in counts them
  const auto launches = [](const char* graphs) {
    TinyRun run({"MODEL.DEVICE", accelerator_name(), "SOLVER.MAX_ITER", "3", "INPUT.MIN_SIZE_TRAIN",
                 "(64,)", "INPUT.PAD_TO_SHAPES", "((96, 96),)", "MODEL.CUDA_GRAPHS", graphs,
                 "INPUT.PIXEL_STD", "(57, 57, 57)", "MODEL.ROI_HEADS.POSITIVE_FRACTION", "0.01"},
                {}, config_file_of("mask_fpn"));
    int since_last = 0;
    run.tamper([&](int, const Batch&, Losses&) { since_last = stand_in().launches.exchange(0); });
    run.train();
    return since_last;
  };
  // With ATen's ops in place of the fused kernels, the step takes about twice these.
  const std::array found = {launches("False"), launches("True")};
  std::cout << found[0] << " launches, and " << found[1] << " with graphs\n";
  EXPECT_LE(found[0], 812);
  EXPECT_LE(found[1], 470);
}

TEST_F(Steps, ShowAStrayReadAndATensorMadeOnTheCpu) {
  EXPECT_THAT(waits_of({}, [](int, const Batch&, Losses& losses) { losses[0].value.item(); }),
              ElementsAre(3, 3));
  EXPECT_THAT(
      [] {
        waits_of({}, [](int, const Batch& batch, Losses& losses) {
          losses[0].value = (batch.sizes * at::ones({2})).sum();
        });
      },
      ::testing::ThrowsMessage<c10::Error>(HasSubstr("device")));
}

using LossScale = Placing;

TEST_F(LossScale, BacksOffFromAnOverflowThatTheGuardNeverHearsOf) {
  TinyRun run(
      {"MODEL.DEVICE", accelerator_name(), "DTYPE", "float16", "SOLVER.GUARD.MAX_RETURNS", "0"});
  run.state.scaler.scale = LossScaler::kMost;
  std::vector<Tensor> weights;
  run.tamper([&](int, const Batch&, Losses&) { weights.push_back(run.weights()); });
  const std::vector<Json> lines = run.train();
  ASSERT_EQ(lines.size(), 5U);
  const auto overflows =
      static_cast<size_t>(std::log2(LossScaler::kMost / lines[0]["grad_scale"].get<double>()));
  EXPECT_GE(overflows, 3U);  // as many skips would be a divergence
  EXPECT_TRUE(weights.at(overflows).equal(weights[0]));
  EXPECT_FALSE(weights.at(overflows + 1).equal(weights[0]));
  EXPECT_FALSE(lines.back().contains("skipped"));
}

TEST_F(LossScale, StaysAsItWasAfterABatchThatNoScaleHelps) {
  TinyRun run({"MODEL.DEVICE", accelerator_name(), "DTYPE", "float16"});
  run.state.scaler.scale = 8;
  run.tamper([&](int, const Batch&, Losses& losses) {
    if (run.state.iteration == 2) losses[0].value = (losses[0].value * 0).sqrt();
  });
  const Json after = run.train().at(2);
  EXPECT_EQ(after["iter"], 4);
  EXPECT_EQ(after["skipped"], 1);
  EXPECT_EQ(after["grad_scale"], 8);
}

TEST_F(LossScale, IsResumed) {
  const auto until = [](const char* iterations) {
    return Words{"DTYPE", "float16", "SOLVER.MAX_ITER", iterations};
  };
  const std::vector<Json> unbroken = train("tiny.yaml", "device", until("4"), /*skip_test=*/true);
  const fs::path last = scratch / "device/model_final.safetensors";
  Checkpoint saved = load_checkpoint(last);
  EXPECT_EQ(saved.scaler.scale, unbroken.back()["grad_scale"]);
  EXPECT_GT(saved.scaler.steady, 0);
  saved.scaler = {.scale = 32, .steady = LossScaler::kPatience - 1};
  save_checkpoint(last, saved);
  const std::vector<Json> resumed = train("tiny.yaml", "device", until("6"), /*skip_test=*/true);
  EXPECT_EQ(resumed.at(4)["grad_scale"], 32);
  EXPECT_EQ(resumed.at(5)["grad_scale"], 64);
}

}  // namespace
}  // namespace goshawk::test
