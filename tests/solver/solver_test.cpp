#include "goshawk/families/load_config.h"
#include "goshawk/solver/loss_scaler.h"
#include "goshawk/solver/optimizer.h"
#include "goshawk/solver/schedule.h"
#include "goshawk/solver/weight_average.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

TEST(Schedule, HasTheOriginalsLearningRates) {
  ScheduleOptions options =
      load_config(source_path("configs/e2e_mask_rcnn_R_50_FPN_1x.yaml")).solver.schedule;
  for (const auto& [iteration, lr] : std::map<int, double>{{0, 0.02 / 3},
                                                           {20, 0.0072},
                                                           {500, 0.02},
                                                           {59999, 0.02},
                                                           {60000, 0.002},
                                                           {80000, 0.0002}}) {
    EXPECT_NEAR(learning_rate(options, iteration), lr, 1e-12) << iteration;
  }
  options.warmup_method = "constant";
  EXPECT_NEAR(learning_rate(options, 499), 0.02 / 3, 1e-12);
}

TEST(Schedule, HasBiSeNetsLearningRates) {
  const ScheduleOptions options =
      load_config(source_path("configs/bisenetv2_coco.yaml")).solver.schedule;
  EXPECT_NEAR(learning_rate(options, 0), 0.0005, 1e-12);
  EXPECT_NEAR(learning_rate(options, 500), 0.005 * std::sqrt(0.1), 1e-12);
  EXPECT_NEAR(learning_rate(options, 90500), 0.005 * std::pow(0.5, 0.9), 1e-12);
}

SolverOptions solver_with(const std::vector<std::string>& overrides) {
  return load_config(source_path("configs/e2e_mask_rcnn_R_50_FPN_1x.yaml"), overrides).solver;
}

TEST(Schedule, DecaysSmoothlyAfterTheWarmUp) {
  ScheduleOptions options = solver_with({"SOLVER.MAX_ITER", "1100", "SOLVER.WARMUP_ITERS", "100",
                                         "SOLVER.DECAY", "cosine", "SOLVER.FINAL_LR_FACTOR", "0.1"})
                                .schedule;
  EXPECT_NEAR(learning_rate(options, 100), 0.02, 1e-12);
  EXPECT_NEAR(learning_rate(options, 350), 0.002 + 0.018 * (1 + std::sqrt(0.5)) / 2, 1e-12);
  EXPECT_NEAR(learning_rate(options, 1100), 0.002, 1e-12);
  options.decay = "polynomial";
  EXPECT_NEAR(learning_rate(options, 600), 0.002 + 0.018 * std::pow(0.5, 0.9), 1e-12);
}

TEST(Schedule, MayBeGivenInEpochsAndInFractionsOfTheRun) {
  SolverOptions solver = solver_with({"SOLVER.IMS_PER_BATCH", "2", "SOLVER.EPOCHS", "10",
                                      "SOLVER.STEPS", "(0.6, 0.9)", "SOLVER.WARMUP_EPOCHS", "0.5"});
  resolve_epochs(solver, 205);
  EXPECT_EQ(solver.schedule.max_iter, 1025);
  EXPECT_EQ(solver.schedule.warmup_iters, 52);
  EXPECT_NEAR(learning_rate(solver.schedule, 614), 0.0025, 1e-12);
  EXPECT_NEAR(learning_rate(solver.schedule, 615), 0.00025, 1e-12);
  solver = solver_with({"SOLVER.STEP_EPOCHS", "(8, 11)"});
  resolve_epochs(solver, 160);
  EXPECT_THAT(solver.schedule.steps, ElementsAre(80, 110));
}

TEST(WeightAverage, FollowsTheWeightsAndStandsInForThemOnlyWhileApplied) {
  Parameters parameters(at::kCPU, 0);
  const Tensor weight = Scope(parameters).learned("weight", {1}, Init::constant(0)).detach();
  const WeightAverage average(parameters, 0.75);
  weight.fill_(11);
  average.add(1);     // a decay of 2/11, so 9
  average.add(1000);  // a decay of 3/4
  {
    const WeightAverage::Applied applied(average);
    EXPECT_TRUE(close(weight, floats({9.5}), 1e-6));
  }
  EXPECT_TRUE(close(weight, floats({11})));
}

TEST(LossScaler, HalvesDownToOneAndDoublesAfterALongTime) {
  LossScaler scaler{.scale = 2};
  for (int step = 1; step < LossScaler::kPatience; ++step) scaler.note_step();
  EXPECT_TRUE(scaler.back_off());
  EXPECT_FALSE(scaler.back_off());
  for (int step = 0; step < 2 * LossScaler::kPatience - 1; ++step) scaler.note_step();
  EXPECT_EQ(scaler.scale, 2);
  EXPECT_FALSE(LossScaler().back_off());
  EXPECT_EQ(LossScaler().factor(), 1);
}

TEST(LayerDecay, LowersTheLearningRateByItsFactorForEachLayerBelowTheOutput) {
  Parameters parameters(at::kCPU, 0);
  for (const int depth : {0, 1, 3})
    (Scope(parameters).at_depth(depth) / depth).weight({1}, Init::constant(0));
  const auto optimizer = build_optimizer(
      parameters, solver_with({"SOLVER.LAYER_DECAY", "0.5", "SOLVER.WEIGHT_DECAY", "0"}).optimizer);
  for (Tensor& weight : parameters.values()) weight.mutable_grad() = at::ones({1});
  optimizer->step(1, 1);
  EXPECT_TRUE(close(at::cat(parameters.values()), floats({-1, -0.5, -0.125}, {3})));
}

}  // namespace
}  // namespace goshawk::test
