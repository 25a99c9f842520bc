#include "goshawk/ops/convolution.h"

#include "goshawk/base/random.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

/// The output and all gradients.
std::vector<Tensor> run(decltype(ops::conv2d) convolve, std::vector<Tensor> inputs,
                        const ops::ConvOptions& options, at::ScalarType type) {
  for (Tensor& input : inputs) input = input.detach().to(type).requires_grad_();
  const Tensor output =
      convolve(inputs[0], inputs[1], inputs.size() > 2 ? inputs[2] : Tensor(), options);
  output.backward(at::arange(output.numel(), at::kDouble).sin().to(type).view(output.sizes()) / 32);
  std::vector<Tensor> results = {output};
  for (const Tensor& input : inputs) results.push_back(input.grad());
  return results;
}

TEST(Convolution, EqualsThePlainVersionInDoublePrecision) {
  at::manual_seed(0);
  for (const auto layout : {at::MemoryFormat::ChannelsLast, at::MemoryFormat::Contiguous}) {
    for (const auto& [kernel, dilation] : {std::pair{1, 1}, {3, 1}, {3, 2}}) {
      std::vector<Tensor> inputs = {at::randn({2, 64, 23, 25}).contiguous(layout),
                                    at::randn({72, 64, kernel, kernel}).contiguous(layout) / 16};
      if (dilation == 1) inputs.push_back(at::randn({72}));
      const auto found = run(ops::conv2d, inputs, {.dilation = dilation}, at::kFloat);
      const auto expected = run(ops::conv2d_plain, inputs, {.dilation = dilation}, at::kDouble);
      EXPECT_THAT(found[0].grad_fn()->name(), HasSubstr("WideConvolution"));
      for (size_t i = 0; i < found.size(); ++i)
        EXPECT_TRUE(close(found[i], expected[i], 1e-5)) << kernel << " " << i;
    }
  }
}

TEST(Convolution, IsRightAtNarrowAndOddShapes) {
  at::manual_seed(0);
  Random random(0);
  const auto between = [&](int low, int high) {
    return low + static_cast<int64_t>(random.below(high - low + 1));
  };
  for (int trial = 0; trial < 300; ++trial) {
    const int64_t kernel = std::array{1, 1, 3, 3, 7}[trial % 5];
    const ops::ConvOptions options{.stride = between(1, 2),
                                   .dilation = kernel == 3 ? between(1, 2) : 1,
                                   .groups = kernel == 3 ? between(1, 3) : 1};
    const Tensor weight =
        at::randn({between(1, 20) * options.groups, between(1, 20), kernel, kernel}) / 8;
    const Tensor input =
        at::randn({between(1, 3), weight.size(1) * options.groups, between(1, 26), between(1, 26)});
    std::vector<Tensor> inputs = {input.contiguous(at::MemoryFormat::ChannelsLast),
                                  weight.contiguous(at::MemoryFormat::ChannelsLast)};
    if (trial % 2 == 0) inputs.push_back(at::randn({weight.size(0)}));
    const auto found = run(ops::conv2d, inputs, options, at::kFloat);
    const auto expected = run(ops::conv2d_plain, inputs, options, at::kDouble);
    for (size_t i = 0; i < found.size(); ++i) {
      ASSERT_TRUE(close(found[i], expected[i], 1e-4))
          << input.sizes() << weight.sizes() << " stride " << options.stride;
    }
  }
}

}  // namespace
}  // namespace goshawk::test
