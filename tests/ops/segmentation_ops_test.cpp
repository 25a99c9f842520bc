#include "goshawk/ops/conv/convolution.h"
#include "goshawk/ops/losses/pixel_losses.h"
#include "goshawk/ops/norm/channels.h"
#include "goshawk/ops/runtime/random_bits.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

/// The result, and then the gradient of each of `inputs` under the same random weights.
template <class Op>
std::vector<Tensor> both_passes(const Op& op, std::vector<Tensor> inputs) {
  for (Tensor& input : inputs) input = input.detach().requires_grad_();
  std::vector results = {op(inputs)};
  at::manual_seed(1);
  const Tensor weights = at::randn(results[0].sizes());
  (results[0] * weights * (weights > -0.5)).sum().backward();
  for (const Tensor& input : inputs) results.push_back(input.grad());
  return results;
}

template <class Op, class Plain>
void expect_alike(const Op& op, const Plain& plain, const std::vector<Tensor>& inputs) {
  const std::vector<Tensor> found = both_passes(op, inputs);
  for (size_t i = 0; const Tensor& expected : both_passes(plain, inputs)) {
    EXPECT_TRUE(close(found[i], expected, 1e-4)) << "result " << i << " for " << inputs[0].sizes();
    ++i;
  }
}

TEST(PixelLosses, EqualThoseOfUpsampledLogits) {
  prepare_test();
  for (const auto& [classes, rows, factor] :
       {std::array{1, 2, 2}, {5, 1, 16}, {16, 3, 1}, {19, 5, 8}, {171, 4, 2}}) {
    const Tensor labels =
        at::randint(classes + 1, {2, int64_t{rows} * factor, int64_t{7} * factor}, at::kInt);
    expect_alike([&](const auto& in) { return ops::pixel_losses(in[0], labels); },
                 [&](const auto& in) { return ops::pixel_losses_plain(in[0], labels); },
                 {at::randn({2, classes, rows, 7}) * 10});
  }
}

TEST(PixelLosses, AreNotFiniteWhereALogitIsNot) {
  for (const float bad : {NAN, INFINITY}) {
    const Tensor logits = floats({0, bad, 0}, {1, 3, 1, 1});
    EXPECT_FALSE(
        ops::pixel_losses(logits, at::ones({1, 2, 2}, at::kInt)).isfinite().any().item<bool>());
  }
}

TEST(Channels, AreSummedAndScaledAsInPlainAten) {
  prepare_test();
  for (const std::vector<int64_t>& shape : {std::vector<int64_t>{2, 3, 1, 1}, {3, 21, 19, 23}}) {
    const std::vector inputs = {at::randn(shape) + 2, at::randn(shape[1]), at::randn(shape[1])};
    expect_alike([](const auto& in) { return ops::channel_sums(in[0]); },
                 [](const auto& in) { return ops::channel_sums_plain(in[0]); }, {inputs[0]});
    for (const bool relu : {false, true}) {
      expect_alike(
          [&](const auto& in) { return ops::scale_channels(in[0], in[1], in[2], relu); },
          [&](const auto& in) { return ops::scale_channels_plain(in[0], in[1], in[2], relu); },
          inputs);
    }
  }
  EXPECT_TRUE(ops::scale_channels(floats({NAN}, {1, 1, 1, 1}), floats({1}), floats({0}), true)
                  .isnan()
                  .item<bool>());
}

TEST(DepthwiseConvolution, WithAChannelMultiplierEqualsThePlainOne) {
  prepare_test();
  for (const int stride : {1, 2}) {
    const ops::ConvOptions options{.stride = stride, .groups = 5};
    expect_alike(
        [&](const auto& in) { return ops::conv2d(in[0], {.weight = in[1]}, options); },
        [&](const auto& in) { return ops::conv2d_plain(in[0], {.weight = in[1]}, options); },
        {at::randn({2, 5, 9, 6}), at::randn({30, 1, 3, 3})});
  }
}

using Dropout = OnEachDevice;
GOSHAWK_ON_EACH_DEVICE(Dropout);

TEST_P(Dropout, DropsTheSameFractionOfEachChannelAndPixelByTheImagesSeed) {
  const auto dropped = [](const std::vector<int64_t>& seeds, int64_t stream, at::Device where) {
    return ops::dropout(at::ones({std::ssize(seeds), 1024, 40, 50}, where), 0.25,
                        longs(seeds).to(where), stream)
        .cpu();
  };
  const Tensor both = dropped({7, -8}, 0, device());
  EXPECT_NEAR(both.mean().item<double>(), 1, 0.002);
  const Tensor gone = (both == 0).to(at::kFloat);
  EXPECT_TRUE(close(gone.mean(1), at::full({2, 40, 50}, 0.25), 0.06));
  EXPECT_TRUE(close(gone.mean({2, 3}), at::full({2, 1024}, 0.25), 0.05));
  for (const int64_t axis : {0, 1, 2, 3})
    EXPECT_NEAR((gone * gone.roll(1, axis)).mean().item<double>(), 0.0625, 0.002);
  EXPECT_TRUE(close(dropped({-8}, 0, at::kCPU)[0], both[1]));
  EXPECT_FALSE(close(dropped({-8}, 1, at::kCPU)[0], both[1]));
}

}  // namespace
}  // namespace goshawk::test
