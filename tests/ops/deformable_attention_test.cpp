#include "goshawk/ops/attention/deformable_attention.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

using DeformableAttention = OnEachDevice;
GOSHAWK_ON_EACH_DEVICE(DeformableAttention);

constexpr std::array<ops::LevelShape, 2> kLevels = {{{5, 4}, {2, 3}}};

/// The values, the locations and the weights. Some locations lie outside.
std::vector<Tensor> random_inputs(int64_t channels) {
  return {at::randn({2, 26, 3, channels}), 1.4 * at::rand({2, 5, 3, 2, 3, 2}) - 0.2,
          at::rand({2, 5, 3, 2, 3})};
}

/// The result, and then the gradient of each input.
template <class Op>
std::vector<Tensor> attend_both_ways(Op op, std::vector<Tensor> inputs, at::Device device) {
  for (Tensor& input : inputs) input = input.detach().to(device).requires_grad_();
  std::vector<Tensor> results = {op(inputs[0], kLevels, inputs[1], inputs[2])};
  results[0].square().sum().backward();
  for (const Tensor& input : inputs) results.push_back(input.grad());
  return results;
}

Tensor by_grid_sample(const Tensor& values, std::span<const ops::LevelShape> levels,
                      const Tensor& locations, const Tensor& weights) {
  const auto by_head = [](const Tensor& tensor) { return tensor.transpose(1, 2).flatten(0, 1); };
  const std::vector<Tensor> maps = by_head(values).mT().split_with_sizes({20, 6}, 2);
  Tensor sum = at::zeros({});
  for (int64_t level = 0; level < 2; ++level) {
    const Tensor read = at::grid_sampler(maps[level].unflatten(2, levels[level]),
                                         2 * by_head(locations.select(3, level)) - 1, 0, 0, false);
    sum = sum + (read * by_head(weights.select(3, level)).unsqueeze(1)).sum(3);
  }
  return sum.unflatten(0, {2, 3}).flatten(1, 2).mT();
}

TEST_P(DeformableAttention, TheKernelAndThePlainVersionEqualGridSample) {
  for (const int64_t channels : {1, 16, 37}) {
    const std::vector<Tensor> inputs = random_inputs(channels);
    const auto expected = attend_both_ways(by_grid_sample, inputs, at::kCPU);
    for (const auto op : {ops::deformable_attention, ops::deformable_attention_plain}) {
      const auto found = attend_both_ways(op, inputs, device());
      for (size_t i = 0; i < found.size(); ++i)
        EXPECT_TRUE(close(found[i], expected[i], 1e-4)) << channels << " channels, result " << i;
    }
  }
}

TEST_P(DeformableAttention, AnyLocationsAreSafeAndThoseOutsideReadZero) {
  std::vector<Tensor> inputs = random_inputs(4);
  inputs[1].copy_(floats({NAN, INFINITY, -INFINITY, 3e38, -3e38, 1e9}, {3, 2}));
  for (const auto op : {ops::deformable_attention, ops::deformable_attention_plain}) {
    for (const Tensor& result : attend_both_ways(op, inputs, device()))
      EXPECT_TRUE(close(result, at::zeros_like(result)));
  }
}

TEST_P(DeformableAttention, HalfPrecisionsRoundOnlyTheResult) {
  std::vector<Tensor> inputs = random_inputs(4);
  for (Tensor& input : inputs) input = input.to(device());
  const Tensor values = inputs[0].to(at::kBFloat16);
  const Tensor result = ops::deformable_attention(values, kLevels, inputs[1], inputs[2]);
  EXPECT_EQ(result.scalar_type(), at::kBFloat16);
  EXPECT_TRUE(
      close(result, ops::deformable_attention(values.to(at::kFloat), kLevels, inputs[1], inputs[2])
                        .to(at::kBFloat16)));
}

}  // namespace

}  // namespace goshawk::test
