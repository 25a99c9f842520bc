#include <torch/optim/adamw.h>
#include <torch/optim/sgd.h>

#include "goshawk/config/config.h"
#include "goshawk/solver/optimizer.h"
#include "goshawk/solver/schedule.h"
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
