// A convolution's epilogue and frozen batch norm on an accelerator, against plain ATen on the CPU.

#include "goshawk/ops/conv/epilogue.h"

#include "goshawk/ops/norm/frozen_norm.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

using AcceleratorEpilogue = OnAccelerator;

constexpr std::array kPrecisions = {std::pair(at::kFloat, 1e-5), std::pair(at::kHalf, 2e-3),
                                    std::pair(at::kBFloat16, 2e-2)};

Tensor leaf(const Tensor& tensor, at::Device device) {
  return tensor.to(device).clone().requires_grad_();
}

/// Every precision adds these exactly, so the ReLU cuts at the same places.
Tensor eighths(at::IntArrayRef shape) {
  return at::randint(-16, 17, shape, at::kFloat) / 8;
}

/// The result and its gradients, for a convolution's output, a bias, a residual and a gradient.
/// The bits of `parts` choose the bias, the residual and the ReLU.
Tensor epilogue_on(at::Device device, const std::array<Tensor, 4>& given, int parts) {
  const std::array in = {leaf(given[0], device), leaf(given[1], device), leaf(given[2], device)};
  const Tensor bias = (parts & 1) != 0 ? in[1] : Tensor();
  const ops::Epilogue epilogue{.residual = (parts & 2) != 0 ? in[2] : Tensor(),
                               .relu = (parts & 4) != 0};
  const Tensor added = bias.defined() ? bias : at::zeros({1});
  const Tensor result = device.is_cpu() ? epilogue(in[0].to(at::kFloat) + added.view({-1, 1, 1}))
                                        : ops::fused_epilogue(in[0].clone(), bias, epilogue);
  (result * given[3].to(device)).sum().backward();
  std::vector all = {result.detach().cpu().to(at::kFloat).flatten()};
  for (const Tensor& one : in) {
    if (one.grad().defined()) all.push_back(one.grad().cpu().to(at::kFloat).flatten());
  }
  return at::cat(all);
}

TEST_F(AcceleratorEpilogue, HasTheValuesAndGradientsOfSeparateOps) {
  for (const auto& [precision, tolerance] : kPrecisions) {
    for (const int64_t channels : {3, 24}) {
      const std::array<int64_t, 4> shape = {2, channels, 5, 7};
      const std::array given = {eighths(shape).to(precision), eighths({channels}),
                                eighths(shape).to(precision), eighths(shape)};
      for (int parts = 0; parts < 8; ++parts) {
        EXPECT_TRUE(close(epilogue_on(device, given, parts), epilogue_on(at::kCPU, given, parts)))
            << precision << channels << ' ' << parts;
      }
    }
  }
}

TEST_F(AcceleratorEpilogue, LetsANanThroughItsRelu) {
  for (const auto& [precision, tolerance] : kPrecisions) {
    const Tensor values = floats({NAN, -1, 1, -INFINITY, 0, 0, 0, 0}, {1, 8, 1, 1});
    const Tensor bias = floats({0, 0, 0, 0, NAN, 0, 0, 0});
    const Tensor found =
        ops::fused_epilogue(values.to(device, precision), bias.to(device), {.relu = true});
    EXPECT_TRUE(close(found.flatten().nan_to_num(7), floats({7, 0, 1, 0, 7, 0, 0, 0})));
  }
}

TEST_F(AcceleratorEpilogue, FoldsFrozenNormIntoTheWeight) {
  const Tensor weight = at::randn({5, 17, 3, 3}).contiguous(at::MemoryFormat::ChannelsLast);
  weight[0][0][0][0] = NAN;
  const Tensor of_folded = at::randint(-8, 9, weight.sizes(), at::kFloat);
  const Tensor statistics = at::rand({4, 5}) + 0.1;
  const Tensor scale = (statistics[0] / (statistics[3] + 0.01).sqrt()).view({-1, 1, 1, 1});
  const Tensor there = statistics.to(device);
  for (const auto& [precision, tolerance] : kPrecisions) {
    const Tensor trained = leaf(weight, device);
    const ops::Weights found = ops::fold_norm(trained,
                                              {.weight = there[0],
                                               .bias = there[1],
                                               .mean = there[2],
                                               .variance = there[3],
                                               .epsilon = 0.01},
                                              at::empty({1}, there.options().dtype(precision)));
    found.weight.backward(of_folded.to(device, precision));
    EXPECT_EQ(found.weight.scalar_type(), precision);
    EXPECT_TRUE(close(found.weight.nan_to_num(99), (weight * scale).nan_to_num(99), tolerance));
    EXPECT_TRUE(close(found.bias, statistics[1] - statistics[2] * scale.flatten(), 1e-5));
    EXPECT_TRUE(close(trained.grad(), of_folded * scale, 1e-5));
  }
}

}  // namespace
}  // namespace goshawk::test
