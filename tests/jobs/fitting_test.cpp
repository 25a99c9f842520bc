#include "goshawk/families/load_config.h"
#include "goshawk/jobs/fitting/fit_recipe.h"
#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

using Words = std::vector<std::string>;

struct Shape {
  int images = 200;
  int empty_images = 0;
  int width = 640;
  int height = 480;
  int objects = 5;
  Rect box = {.width = 100, .height = 100};
};

class FittedRecipe : public ::testing::Test {
 protected:
  void fit(const Shape& shape, const Words& overrides = {}, const FitContext& context = {},
           const std::string& recipe = "faster_rcnn_R_18") {
    const Image image{.width = shape.width,
                      .height = shape.height,
                      .objects = std::vector(shape.objects, Object{.box = shape.box})};
    std::vector<Dataset> data = {{.images = std::vector(shape.images, image)}};
    data[0].images.resize(shape.images + shape.empty_images,
                          {.width = shape.width, .height = shape.height});
    config = load_config("finetune/" + recipe + ".yaml", overrides);
    if (!earlier_run.empty()) keep_choices(config, earlier_run);
    reasons = fmt::to_string(fmt::join(fit_recipe(config, data, context), "\n"));
  }

  std::string value(const std::string& key) const { return values_in(to_yaml(config)).at(key); }

  Config config;
  std::string reasons;
  std::string earlier_run;
};

constexpr Rect kSmall{.width = 30, .height = 30};

TEST_F(FittedRecipe, EnlargesImagesOfSmallObjectsAndTrainsOnCropsOnACpu) {
  fit({});
  EXPECT_EQ(value("INPUT.MIN_SIZE_TEST"), "384");
  EXPECT_EQ(value("INPUT.MAX_CROP_TRAIN"), "[]");

  fit({.box = kSmall});  // no further than a fifth past their own size
  EXPECT_EQ(value("INPUT.MIN_SIZE_TEST"), "576");
  EXPECT_EQ(value("INPUT.MIN_SIZE_TRAIN"), "[576]");
  EXPECT_EQ(value("INPUT.MAX_CROP_TRAIN"), "[384, 512]");
  EXPECT_THAT(reasons, Mentions("under 24 pixels", "INPUT.MIN_SIZE_TEST 576"));

  fit({.box = kSmall}, {}, {.gpu_bytes = size_t{16} << 30});
  EXPECT_EQ(value("INPUT.MIN_SIZE_TEST"), "576");
  EXPECT_EQ(value("INPUT.MAX_CROP_TRAIN"), "[]");
}

TEST_F(FittedRecipe, ShrinksImagesFurtherOnlyIfSomeObjectsAreLargeForTheCrops) {
  fit({.box = kSmall});
  EXPECT_EQ(value("INPUT.SCALE_JITTER"), "[0.75, 1.33]");

  const Image image{
      .width = 2000,
      .height = 1500,
      .objects = {{.box = {.width = 150, .height = 150}}, {.box = {.width = 900, .height = 900}}}};
  config = load_config("finetune/faster_rcnn_R_18.yaml", {});
  fit_recipe(config, std::vector<Dataset>{{.images = std::vector(20, image)}}, {});
  EXPECT_EQ(value("INPUT.MIN_SIZE_TEST"), "768");
  EXPECT_EQ(value("INPUT.SCALE_JITTER"), "[0.4, 1.2]");
}

TEST_F(FittedRecipe, SlicesHugeImagesOfTinyObjectsAndShrinksTheAnchorsThatAreNotTrained) {
  const Shape huge{.width = 4000, .height = 4000, .box = {.width = 12, .height = 12}};
  fit(huge);
  EXPECT_EQ(value("INPUT.TILE_SIZE"), "336");
  EXPECT_EQ(value("INPUT.MIN_SIZE_TEST"), "448");
  EXPECT_EQ(value("MODEL.RPN.ANCHOR_SIZES"), "[[16], [32], [64], [128], [256]]");

  fit(huge, {}, {.trained_with = "MODEL.RPN.ANCHOR_SIZES: (32, 64, 128, 256, 512)\n"});
  EXPECT_EQ(value("INPUT.TILE_SIZE"), "224");
  EXPECT_EQ(value("MODEL.RPN.ANCHOR_SIZES"), "[[32], [64], [128], [256], [512]]");

  fit({.box = {.width = 300, .height = 30}}, {}, {}, "retinanet_R_18");
  EXPECT_EQ(value("MODEL.RETINANET.ASPECT_RATIOS"), "[0.0667, 0.1, 0.15]");
}

TEST_F(FittedRecipe, MakesFewerMosaicsOfLargePhotos) {
  const Shape photos{.width = 4000, .height = 3000, .box = {.width = 900, .height = 900}};
  fit({});
  EXPECT_EQ(value("INPUT.MOSAIC_PROB"), "1");
  fit(photos);
  EXPECT_EQ(value("INPUT.MOSAIC_PROB"), "0.25");
  fit(photos, {"INPUT.MOSAIC_PROB", "1"});
  EXPECT_EQ(value("INPUT.MOSAIC_PROB"), "1");
  fit(photos, {}, {}, "keypoint_rcnn_R_18");
  EXPECT_EQ(value("INPUT.MOSAIC_PROB"), "0");
}

TEST_F(FittedRecipe, MakesRoomForCrowds) {
  fit({.objects = 400});
  EXPECT_EQ(value("MODEL.ROI_HEADS.DETECTIONS_PER_IMG"), "600");
  EXPECT_EQ(value("MODEL.RPN.FPN_POST_NMS_TOP_N_TEST"), "1200");
  EXPECT_EQ(value("MODEL.RPN.FPN_POST_NMS_TOP_N_TRAIN"), "1200");
  fit({.objects = 400}, {}, {}, "retinanet_R_18");
  EXPECT_EQ(value("TEST.DETECTIONS_PER_IMG"), "600");
  EXPECT_EQ(value("MODEL.RETINANET.PRE_NMS_TOP_N"), "2400");
}

TEST_F(FittedRecipe, GivesAFewImagesAFloorOfStepsAndACardItsBatch) {
  fit({.images = 20});
  EXPECT_EQ(config.solver.schedule.max_iter, config.solver.least_iterations);
  EXPECT_EQ(config.solver.schedule.max_iter, 4 * config.solver.checkpoint_period);
  const double lr = config.solver.schedule.base_lr;
  fit({.images = 1000});
  EXPECT_EQ(config.solver.schedule.max_iter, 8000);

  fit({.images = 1000, .empty_images = 500}, {"DATASETS.DROP_EMPTY_IMAGES", "True"});
  EXPECT_EQ(config.solver.schedule.max_iter, 8000);
  fit({.images = 20}, {"SOLVER.IMS_PER_BATCH", "8"});
  EXPECT_EQ(config.solver.schedule.max_iter, 1500);
  fit({.images = 1000}, {"SOLVER.EPOCHS", "12"}, {.gpu_bytes = size_t{80} << 30});
  EXPECT_EQ(config.solver.batch_size, 2);

  const auto batch_on = [&](size_t gigabytes, int images, int ranks = 1) {
    fit({.images = images}, {}, {.gpu_bytes = gigabytes << 30, .ranks = ranks}, "faster_rcnn_R_50");
    return config.solver.batch_size;
  };
  EXPECT_EQ(batch_on(8, 1000), 2);
  EXPECT_EQ(batch_on(16, 1000), 4);
  EXPECT_EQ(batch_on(80, 1000), 16);
  EXPECT_EQ(batch_on(80, 40), 4);
  EXPECT_EQ(batch_on(0, 1000, 3), 3);
  fit({.images = 64}, {}, {.gpu_bytes = size_t{80} << 30});
  EXPECT_NEAR(config.solver.schedule.base_lr, 2 * lr, 1e-9);
}

TEST_F(FittedRecipe, LeavesWhatTheUserSets) {
  fit({.objects = 400, .box = kSmall},
      {"INPUT.MIN_SIZE_TEST", "300", "SOLVER.EPOCHS", "3", "SOLVER.BASE_LR", "0.001",
       "MODEL.RPN.PRE_NMS_TOP_N_TEST", "700"},
      {.gpu_bytes = size_t{80} << 30});
  EXPECT_EQ(value("INPUT.MIN_SIZE_TEST"), "300");
  EXPECT_EQ(value("INPUT.MIN_SIZE_TRAIN"), "[384]");
  EXPECT_EQ(value("SOLVER.EPOCHS"), "3");
  EXPECT_EQ(value("SOLVER.IMS_PER_BATCH"), "2");
  EXPECT_EQ(value("MODEL.RPN.PRE_NMS_TOP_N_TEST"), "700");
  fit({.objects = 400, .box = kSmall}, {"FIT_TO_DATA", "False"});
  EXPECT_EQ(reasons, "");
}

TEST_F(FittedRecipe, KeepsTheChoicesOfAnEarlierRun) {
  fit({.box = kSmall}, {}, {.gpu_bytes = size_t{80} << 30});
  earlier_run = to_yaml(config);
  fit({.images = 999, .objects = 400});
  EXPECT_EQ(to_yaml(config), earlier_run);
  fit({}, {"SOLVER.EPOCHS", "50"});
  EXPECT_EQ(value("SOLVER.EPOCHS"), "50");
  fit({}, {}, {}, "mask_rcnn_R_18");
  EXPECT_EQ(value("MODEL.MASK_ON"), "true");
  EXPECT_EQ(value("INPUT.MIN_SIZE_TEST"), "576");
}

TEST_F(FittedRecipe, DropsTheTilesOfEarlierWeightsWhenTheUserGivesASize) {
  config = load_config("finetune/faster_rcnn_R_18.yaml", Words{"INPUT.MIN_SIZE_TEST", "600"});
  config.input.tile_side = 224;
  const Image image{.width = 640, .height = 480, .objects = {{.box = kSmall}}};
  fit_recipe(config, std::vector<Dataset>{{.images = {image}}}, {});
  EXPECT_EQ(value("INPUT.TILE_SIZE"), "0");
}

TEST_F(FittedRecipe, FreezesBatchNormOnACardThatHoldsTooFewImagesAtOnce) {
  const auto trains_on = [&](size_t gigabytes, int ranks) {
    config = load_config("finetune/faster_rcnn_R_50.yaml", Words{"SOLVER.IMS_PER_BATCH", "4"});
    config.model.trains_batch_norm = true;  // as weights would bring it
    fit_recipe(config, {}, {.gpu_bytes = gigabytes << 30, .ranks = ranks});
    return config.model.trains_batch_norm;
  };
  EXPECT_FALSE(trains_on(6, 1));
  EXPECT_TRUE(trains_on(6, 2));
  EXPECT_TRUE(trains_on(16, 1));
}

TEST_F(FittedRecipe, GivesDetrTilesForObjectsUnderTwoOfItsCells) {
  const auto fit_detr = [&](const Shape& shape, int dilation = 1) {
    fit(shape,
        {"MODEL.META_ARCHITECTURE", "DETR", "MODEL.BACKBONE.CONV_BODY", "R-50-C5",
         "MODEL.RESNETS.C5_DILATION", std::to_string(dilation)},
        {}, "detr");
  };
  fit_detr({});
  EXPECT_EQ(value("INPUT.MIN_SIZE_TEST"), "512");
  EXPECT_EQ(value("INPUT.TILE_SIZE"), "0");

  const Shape small{.box = {.width = 40, .height = 40}};
  fit_detr(small);
  EXPECT_EQ(value("INPUT.MIN_SIZE_TEST"), "576");
  EXPECT_EQ(value("INPUT.TILE_SIZE"), "270");  // at twice the scale of a short side of 512
  EXPECT_EQ(value("INPUT.SCALE_JITTER"), "[0.5, 1.2]");

  fit_detr(small, 2);
  EXPECT_EQ(value("INPUT.TILE_SIZE"), "0");

  fit_detr({.width = 4000, .height = 4000, .box = {.width = 24, .height = 24}});
  EXPECT_EQ(value("INPUT.TILE_SIZE"), "432");  // so that the objects have one cell
}

TEST_F(FittedRecipe, DoesNotGrowTheTilesOfEarlierWeights) {
  const Shape huge{.width = 4000, .height = 4000, .box = {.width = 12, .height = 12}};
  const Image image{.width = huge.width, .height = huge.height, .objects = {{.box = huge.box}}};
  fit(huge);
  const InputOptions earlier = config.input;
  config = load_config("finetune/faster_rcnn_R_18.yaml", {});
  config.input = earlier;  // as weights would bring it
  fit_recipe(config, std::vector<Dataset>{{.images = {image}}}, {});
  EXPECT_EQ(config.input.test_short_side, earlier.test_short_side);
  EXPECT_EQ(config.input.tile_side, earlier.tile_side);
}

TEST_F(FittedRecipe, GivesRfDetrQueriesForTheCrowdsAndKeepsItsResolution) {
  fit({.objects = 400, .box = kSmall}, {}, {}, "rf_detr_dinov2");
  EXPECT_EQ(value("MODEL.RF_DETR.NUM_QUERIES"), "600");
  EXPECT_EQ(value("INPUT.MIN_SIZE_TEST"), "392");
  EXPECT_EQ(value("INPUT.TILE_SIZE"), "0");

  fit({.width = 4000, .height = 4000, .box = {.width = 12, .height = 12}}, {}, {},
      "rf_detr_dinov2");
  EXPECT_EQ(value("INPUT.MIN_SIZE_TEST"), "392");
  EXPECT_EQ(value("INPUT.TILE_SIZE"), "294");  // so that the objects have 16 pixels
}

}  // namespace
}  // namespace goshawk::test
