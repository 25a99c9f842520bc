#include "goshawk/ops/conv/convolution.h"

#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>
#include <hwy/targets.h>

#include "goshawk/base/random.h"
#include "goshawk/ops/conv/resampling.h"
#include "goshawk/ops/conv/weight_cache.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

/// A convolution whose results and gradients are all of about the size 1.
struct Layer {
  /// `shapes` has the images, height and width of each input.
  Layer(int64_t in, int64_t out, int64_t side, const std::vector<std::array<int64_t, 3>>& shapes,
        const ops::ConvOptions& geometry = {})
      : weights{.weight = (at::randn({out, in / geometry.groups, side, side}) /
                           std::sqrt(in * side * side))
                              .contiguous(kChannelsLast)},
        options(geometry) {
    for (const auto& [images, height, width] : shapes) {
      inputs.push_back(at::randn({images, in, height, width}).contiguous(kChannelsLast));
      output_gradients.push_back(at::randn({images, out, at::divup(height, geometry.stride),
                                            at::divup(width, geometry.stride)}) /
                                 std::sqrt(images * height * width));
    }
  }

  Layer& with_epilogue() {
    weights.bias = at::randn(weights.weight.size(0));
    weights.scale = at::randn(weights.weight.size(0));
    epilogue = {.residual = inputs.size() == 1 ? at::randn_like(output_gradients[0]) : Tensor(),
                .relu = true};
    return *this;
  }

  /// The results and then all gradients. Given `like`, they are those of the plain version in
  /// float64, whose ReLU lets through what it did there: rounding must not decide that.
  std::vector<Tensor> run(at::TensorList like = {}) const {
    const auto type = like.empty() ? at::kFloat : at::kDouble;
    std::vector<Tensor> leaves;
    const auto leaf = [&](const Tensor& value) {
      return value.defined() ? leaves.emplace_back(value.detach().to(type).requires_grad_())
                             : value;
    };
    for (const Tensor& input : inputs) leaf(input);
    const ops::Weights own{
        .weight = leaf(weights.weight), .bias = leaf(weights.bias), .scale = weights.scale};
    const ops::Epilogue own_epilogue{.residual = leaf(epilogue.residual),
                                     .relu = epilogue.relu && like.empty()};

    std::vector<Tensor> results;
    if (!like.empty()) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        results.push_back(ops::conv2d_plain(leaves[i], own, options, own_epilogue));
        if (epilogue.relu) results[i] = results[i] * (like[i] > 0);
      }
    } else if (inputs.size() == 1) {
      results = {ops::conv2d(leaves[0], own, options, own_epilogue)};
    } else {
      results = ops::conv2d_each(at::TensorList(leaves).slice(0, inputs.size()), own, options,
                                 own_epilogue);
    }
    Tensor loss = at::zeros({}, type);
    for (size_t i = 0; i < inputs.size(); ++i)
      loss = loss + (results[i] * output_gradients[i]).sum();
    loss.backward();
    for (const Tensor& each : leaves) results.push_back(each.grad());
    return results;
  }

  ops::Weights weights;
  ops::ConvOptions options;
  ops::Epilogue epilogue;
  std::vector<Tensor> inputs;
  std::vector<Tensor> output_gradients;
};

/// Each tensor is measured against its own largest element.
::testing::AssertionResult equals_plain(const Layer& layer, const std::string& method = "") {
  const std::vector<Tensor> found = layer.run();
  const std::vector<Tensor> expected = layer.run(found);
  EXPECT_THAT(found[0].grad_fn()->name(), HasSubstr(method));
  for (size_t i = 0; i < found.size(); ++i) {
    const Tensor size = expected[i].detach().abs().max().clamp_min(1e-30);
    if (auto result = close(found[i] / size, expected[i] / size, 5e-6); !result) {
      return result << " in tensor " << i << ", for " << layer.inputs[0].sizes()
                    << " and a weight of " << layer.weights.weight.sizes();
    }
  }
  return ::testing::AssertionSuccess();
}

class Convolution : public ::testing::Test {
 protected:
  Convolution() { prepare_test(); }

  int64_t between(int low, int high) {
    return low + static_cast<int64_t>(random_.below(high - low + 1));
  }

 private:
  Random random_{0};
};

TEST_F(Convolution, EqualsThePlainVersionAtFullWidths) {
  for (Layer layer :
       {Layer(64, 64, 3, {{2, 61, 67}}), Layer(128, 128, 3, {{1, 50, 39}}),
        Layer(256, 256, 3, {{1, 73, 77}}), Layer(512, 512, 3, {{1, 25, 38}}),
        Layer(256, 256, 3, {{7, 14, 14}}), Layer(256, 720, 3, {{1, 13, 19}}),
        Layer(256, 36, 3, {{1, 25, 38}}), Layer(64, 256, 1, {{2, 61, 67}}),
        Layer(1024, 256, 1, {{1, 25, 38}}), Layer(512, 2048, 1, {{1, 13, 19}}),
        Layer(256, 3, 1, {{1, 73, 77}}), Layer(12544, 1024, 1, {{37, 1, 1}}),
        Layer(256, 512, 1, {{1, 25, 39}}, {.stride = 2}), Layer(270, 300, 3, {{2, 12, 17}}),
        Layer(3, 64, 7, {{2, 61, 67}}, {.stride = 2}),
        Layer(40, 48, 3, {{1, 90, 91}}, {.stride = 2}),
        Layer(256, 256, 3, {{2, 13, 2}}, {.stride = 2}),
        Layer(5, 32, 5, {{2, 1, 11}}, {.stride = 3})}) {
    EXPECT_TRUE(equals_plain(layer, "FusedConvolution"));
    EXPECT_TRUE(equals_plain(layer.with_epilogue(), "FusedConvolution"));
  }
}

TEST_F(Convolution, EqualsThePlainVersionAtOddSizesWithEachKindOfVector) {
  const auto restore = c10::make_scope_exit([] { hwy::SetSupportedTargetsForTest(0); });
  const int64_t supported = hwy::SupportedTargets();
  for (int64_t left = supported; left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    for (int trial = 0; trial < 8; ++trial) {
      Layer layer(between(32, 99), between(32, 99), trial % 2 == 0 ? 3 : 1,
                  {{between(1, 3), between(12, 26), between(11, 26)}});
      EXPECT_TRUE(equals_plain(trial < 4 ? layer.with_epilogue() : layer, "FusedConvolution"))
          << hwy::TargetName(left & -left);
    }
  }
}

TEST_F(Convolution, IsRightAtNarrowAndOddShapes) {
  for (int trial = 0; trial < 300; ++trial) {
    const int64_t kernel = std::array{1, 1, 3, 3, 7}[trial % 5];
    const ops::ConvOptions options{.stride = between(1, 2),
                                   .dilation = kernel == 3 ? between(1, 2) : 1,
                                   .groups = kernel == 3 ? between(1, 3) : 1};
    Layer layer(between(1, 20) * options.groups, between(1, 20) * options.groups, kernel,
                {{between(1, 3), between(1, 26), between(1, 26)}}, options);
    ASSERT_TRUE(equals_plain(trial % 2 == 0 ? layer.with_epilogue() : layer));
  }
}

TEST_F(Convolution, TakesEitherLayout) {
  for (const auto& [side, dilation] : {std::pair{1, 1}, {3, 1}, {3, 2}}) {
    Layer layer(64, 72, side, {{2, 23, 25}}, {.dilation = dilation});
    const std::string method = dilation == 1 ? "FusedConvolution" : "WideConvolution";
    EXPECT_TRUE(equals_plain(layer, method));
    layer.inputs[0] = layer.inputs[0].contiguous();
    layer.weights.weight = layer.weights.weight.contiguous();
    EXPECT_TRUE(equals_plain(layer, method));
  }
}

TEST_F(Convolution, TakesAllFpnLevelsAtOnce) {
  Layer layer(48, 40, 3, {{2, 25, 38}, {2, 13, 19}, {2, 7, 1}, {2, 1, 2}, {2, 1, 1}});
  EXPECT_TRUE(equals_plain(layer.with_epilogue(), "FusedConvolution"));
}

TEST_F(Convolution, SkipsOnlyWhereTheGradientIsZero) {
  for (const int side : {1, 3}) {
    for (const double fraction : {0., 0.002, 0.02, 0.3}) {
      Layer layer(40, 48, side, {{2, 37, 41}, {2, 9, 6}});
      for (Tensor& gradient : layer.output_gradients)
        gradient *= at::rand_like(gradient.narrow(1, 0, 1)) < fraction;
      EXPECT_TRUE(equals_plain(layer)) << fraction;
      EXPECT_TRUE(equals_plain(layer.with_epilogue())) << fraction;
    }
  }
}

TEST_F(Convolution, GivesTheSameBitsOnAnyNumberOfThreads) {
  const int usual = at::get_num_threads();
  const auto restore = c10::make_scope_exit([&] { at::set_num_threads(usual); });
  for (Layer layer :
       {Layer(64, 80, 3, {{1, 90, 75}}), Layer(300, 270, 1, {{1, 90, 75}}),
        Layer(130, 270, 3, {{1, 20, 24}}), Layer(20, 40, 3, {{1, 90, 95}}, {.stride = 2})}) {
    layer.with_epilogue();
    at::set_num_threads(1);
    const std::vector<Tensor> expected = layer.run();
    for (const int threads : {2, 3, 7}) {
      at::set_num_threads(threads);
      const std::vector<Tensor> found = layer.run();
      for (size_t i = 0; i < found.size(); ++i)
        EXPECT_TRUE(close(found[i], expected[i])) << threads << " " << i;
    }
  }
}

TEST_F(Convolution, LetsNaNThroughInBothDirections) {
  for (const int side : {1, 3}) {
    Layer layer = Layer(32, 32, side, {{1, 16, 16}}).with_epilogue();
    layer.output_gradients[0][0].select(1, 5).select(1, 5).fill_(NAN);
    EXPECT_TRUE(layer.run()[2].isnan().any().item<bool>());
    layer.inputs[0][0][3][9][9] = NAN;
    EXPECT_TRUE(layer.run()[0][0].select(1, 9).select(1, 9).isnan().all().item<bool>());
  }
}

TEST_F(Convolution, KeepsPreparedWeightsOnlyWhileACacheExists) {
  for (const auto& [side, stride] : {std::pair{3, 1}, {3, 2}, {1, 1}}) {
    const Layer layer(300, 272, side, {{1, 16, 16}}, {.stride = stride});
    const auto convolve = [&] {
      return ops::conv2d(layer.inputs[0], layer.weights, layer.options);
    };
    const Tensor before = convolve();
    {
      const ops::WeightCache cache;
      for (int use = 0; use < 2; ++use) EXPECT_TRUE(close(convolve(), before));
      layer.weights.weight.mul_(2);
      const ops::WeightCache inner;
      EXPECT_TRUE(close(convolve(), before));
    }
    EXPECT_TRUE(close(convolve(), 2 * before));
  }
}

TEST_F(Convolution, ACacheForgetsWeightsThatAreGone) {
  ops::WeightCache::Entries entries;
  const ops::WeightCache cache(&entries);
  const Tensor input = at::ones({2, 16});
  for (int value = 0; value < 9; ++value) {
    const ops::Weights weights{.weight = at::full({16, 16}, value, at::kFloat)};
    for (int use = 0; use < 2; ++use)
      EXPECT_TRUE(close(ops::linear(input, weights), 16 * value * input));
  }
  EXPECT_EQ(entries.size(), 1U);
}

TEST_F(Convolution, PoolingAndUpsamplingEqualLibTorchs) {
  for (const auto& [height, width] : {std::pair{1, 1}, {2, 7}, {9, 6}}) {
    const Tensor features = at::randn({2, 19, height, width}).contiguous(kChannelsLast);
    EXPECT_TRUE(close(ops::relu_and_max_pool(features), at::max_pool2d(features.relu(), 3, 2, 1)));
    EXPECT_TRUE(close(ops::upsample_twice(features),
                      features.repeat_interleave(2, 2).repeat_interleave(2, 3)));
    features[1][3][0][0] = NAN;
    EXPECT_EQ(ops::relu_and_max_pool(features).isnan().sum().item<int64_t>(), 1);
  }
}

TEST_F(Convolution, AFullyConnectedLayerEqualsLibTorchs) {
  const ops::Weights weights{.weight = at::randn({81, 300}) / 16, .bias = at::randn(81)};
  for (const int64_t rows : {0, 1, 53}) {
    const Tensor input = at::randn({2, rows, 300});
    EXPECT_TRUE(close(ops::linear(input, weights, {.relu = true}),
                      at::linear(input, weights.weight, weights.bias).relu(), 1e-5));
  }
}

}  // namespace
}  // namespace goshawk::test
