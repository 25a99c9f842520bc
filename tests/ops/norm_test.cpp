#include "goshawk/ops/losses/bit_histogram.h"
#include "goshawk/ops/norm/fused_norm.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

using AcceleratorNorm = OnAccelerator;
using Norm = std::function<Tensor(const Tensor& features, const ops::NormWeights&)>;

constexpr double kEpsilon = 1e-3;

/// The result and its gradients, for features, a weight, a bias and a gradient.
Tensor results_of(const Norm& norm, std::array<Tensor, 4> given, at::Device device) {
  for (Tensor& one : given) one = one.to(device).clone().requires_grad_();
  const Tensor result = norm(given[0], {.weight = given[1], .bias = given[2], .epsilon = kEpsilon});
  result.backward(given[3].detach());
  std::vector all = {result.detach(), given[0].grad(), given[1].grad() / 10, given[2].grad() / 10};
  for (Tensor& one : all) one = one.cpu().to(at::kDouble).flatten();
  return at::cat(all);
}

/// `plain` runs in float64 on the same numbers.
void expect_same(const Norm& fused, const Norm& plain, at::Device device) {
  for (const auto& [precision, tolerance] :
       {std::pair(at::kFloat, 1e-4), {at::kHalf, 2e-3}, {at::kBFloat16, 1e-2}}) {
    for (const int64_t channels : {6, 24}) {
      const std::array<int64_t, 4> shape = {3, channels, 9, 11};
      const double mean = precision == at::kFloat ? 100 : 1;
      std::array given = {(at::randn(shape) + mean).to(precision), at::randn({channels}),
                          at::randn({channels}), at::randn(shape).to(precision)};
      const Tensor found = results_of(fused, given, device);
      for (Tensor& one : given) one = one.to(at::kDouble);
      EXPECT_TRUE(close(found, results_of(plain, given, at::kCPU), tolerance))
          << precision << ' ' << channels;
    }
  }
}

TEST_F(AcceleratorNorm, BatchNormIsLibTorchs) {
  SingleRank alone;
  for (const bool relu : {false, true}) {
    expect_same(
        [&](const Tensor& features, const ops::NormWeights& weights) {
          const auto [output, count, mean, variance] =
              ops::fused_batch_norm(features, weights, relu, alone);
          const Tensor exact = features.detach().cpu().to(at::kDouble);
          EXPECT_TRUE(close(mean, exact.mean({0, 2, 3}), 1e-6));
          EXPECT_TRUE(close(variance, exact.var({0, 2, 3}), 1e-5));
          return output;
        },
        [&](const Tensor& features, const ops::NormWeights& weights) {
          const Tensor output = at::batch_norm(features, weights.weight, weights.bias, {}, {}, true,
                                               0, kEpsilon, false);
          return relu ? output.relu() : output;
        },
        device);
  }
}

TEST_F(AcceleratorNorm, GroupNormIsLibTorchs) {
  for (const bool relu : {false, true}) {
    expect_same(
        [&](const Tensor& features, const ops::NormWeights& weights) {
          return ops::fused_group_norm(features, 3, weights, relu);
        },
        [&](const Tensor& features, const ops::NormWeights& weights) {
          const Tensor output = at::group_norm(features, 3, weights.weight, weights.bias, kEpsilon);
          return relu ? output.relu() : output;
        },
        device);
  }
}

TEST_F(AcceleratorNorm, LetsANanThroughToItsGroupAndTakesNoImages) {
  const Tensor features = at::randn({2, 4, 1, 1});
  features[1][3] = NAN;
  const ops::NormWeights weights{
      .weight = at::ones({4}).to(device), .bias = at::zeros({4}).to(device), .epsilon = kEpsilon};
  EXPECT_TRUE(close(ops::fused_group_norm(features.to(device), 2, weights, true).isnan().flatten(),
                    floats({0, 0, 0, 0, 0, 0, 1, 1})));
  EXPECT_EQ(ops::fused_group_norm(features.slice(0, 2).to(device), 2, weights, true).numel(), 0);
}

TEST_F(AcceleratorNorm, TheHistogramOfBitsIsTheCpus) {
  const Tensor bits = at::randint(9000, {2, 20000}, at::kInt);
  const Tensor origins = longs({0, 3000}, {2, 1}).to(at::kInt);
  for (const int shift : {0, 10})
    EXPECT_TRUE(close(ops::bit_histogram(bits.to(device), origins.to(device), shift),
                      ops::bit_histogram(bits, origins, shift)));
}

}  // namespace
}  // namespace goshawk::test
