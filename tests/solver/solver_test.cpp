#include <torch/optim/adamw.h>
#include <torch/optim/sgd.h>

#include "goshawk/config/config.h"
#include "goshawk/solver/optimizer.h"
#include "goshawk/solver/schedule.h"
#include "goshawk/solver/weight_average.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

TEST(Schedule, HasTheOriginalsRates) {
  ScheduleOptions options =
      load_config(source_path("configs/e2e_mask_rcnn_R_50_FPN_1x.yaml")).solver.schedule;
  for (const auto& [done, rate] : std::map<int, double>{{0, 0.02 / 3},
                                                        {20, 0.0072},
                                                        {500, 0.02},
                                                        {59999, 0.02},
                                                        {60000, 0.002},
                                                        {80000, 0.0002}}) {
    EXPECT_NEAR(learning_rate(options, done), rate, 1e-12) << done;
  }
  options.warmup_method = "constant";
  EXPECT_NEAR(learning_rate(options, 499), 0.02 / 3, 1e-12);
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

TEST(Schedule, MayBeGivenInEpochsAndInSharesOfTheRun) {
  SolverOptions solver = solver_with({"SOLVER.IMS_PER_BATCH", "2", "SOLVER.EPOCHS", "10",
                                      "SOLVER.STEPS", "(0.6, 0.9)", "SOLVER.WARMUP_EPOCHS", "0.5"});
  resolve_epochs(solver, 205);
  EXPECT_EQ(solver.schedule.updates, 1025);
  EXPECT_EQ(solver.schedule.warmup_updates, 52);
  EXPECT_NEAR(learning_rate(solver.schedule, 614), 0.0025, 1e-12);
  EXPECT_NEAR(learning_rate(solver.schedule, 615), 0.00025, 1e-12);
  solver = solver_with({"SOLVER.STEP_EPOCHS", "(8, 11)"});
  resolve_epochs(solver, 160);
  EXPECT_THAT(solver.schedule.steps, ElementsAre(80, 110));
}

TEST(Optimizer, MeasuresAndClipsTheWholeGradient) {
  Parameters parameters(at::kCPU, 0);
  const std::array values = {Scope(parameters).learned("a", {1}, Init::constant(0)),
                             Scope(parameters).learned("b", {2}, Init::constant(0))};
  const auto optimizer =
      build_optimizer(parameters, solver_with({"SOLVER.CLIP_GRAD_NORM", "1"}).optimizer);
  values[0].mutable_grad() = floats({3});
  values[1].mutable_grad() = floats({0, -4});
  EXPECT_EQ(optimizer->gradient_norm().item<float>(), 5);
  optimizer->clip_gradients(5);
  optimizer->clip_gradients(0.5);
  EXPECT_TRUE(close(values[1].grad(), floats({0, -0.8}), 1e-6));
  for (const float bad : {NAN, INFINITY}) {
    values[0].mutable_grad() = floats({bad});
    EXPECT_FALSE(std::isfinite(optimizer->gradient_norm().item<float>()));
  }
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

/// Steps a weight and a bias beside LibTorch's optimiser, which `make` builds for a rate and a
/// decay.
template <class Make>
void expect_steps_of(const std::string& name, Make make) {
  at::manual_seed(0);
  OptimizerOptions options = default_config().solver.optimizer;
  options.name = name;
  options.weight_decay = 0.3;
  Parameters parameters(at::kCPU, 0);
  const std::array ours = {Scope(parameters).learned("weight", {3, 2, 3, 3}, Init::normal(1)),
                           Scope(parameters).learned("bias", {3}, Init::normal(1))};
  const std::array theirs = {ours[0].detach().clone().requires_grad_(),
                             ours[1].detach().clone().requires_grad_()};
  const auto optimizer = build_optimizer(parameters, options);
  const std::array references = {make(theirs[0], 0.1, 0.3), make(theirs[1], 0.2, 0.)};

  for (int update = 1; update <= 5; ++update) {
    for (size_t i = 0; i < 2; ++i) {
      theirs[i].mutable_grad() =
          update == 3 ? at::zeros_like(theirs[i]) : at::randn_like(theirs[i]);
      if (update != 3) ours[i].mutable_grad() = theirs[i].grad().clone();
      references[i]->step();
    }
    optimizer->step(0.1, update);
    for (size_t i = 0; i < 2; ++i) EXPECT_TRUE(close(ours[i], theirs[i], 1e-6)) << update;
  }
}

TEST(Optimizer, SgdEqualsLibTorchs) {
  expect_steps_of("SGD", [](const Tensor& value, double rate, double decay) {
    return std::make_unique<torch::optim::SGD>(
        std::vector{value}, torch::optim::SGDOptions(rate).momentum(0.9).weight_decay(decay));
  });
}

TEST(Optimizer, AdamWEqualsLibTorchs) {
  expect_steps_of("AdamW", [](const Tensor& value, double rate, double decay) {
    return std::make_unique<torch::optim::AdamW>(
        std::vector{value}, torch::optim::AdamWOptions(rate).weight_decay(decay));
  });
}

}  // namespace
}  // namespace goshawk::test
