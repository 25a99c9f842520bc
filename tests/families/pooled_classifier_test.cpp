#include "goshawk/families/detr/detr/pooled_classifier.h"

#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

/// Two images of 96×128 and 48×80 pixels in one batch, whose map has 3×4 cells.
class PooledClasses : public OnEachDevice {
 protected:
  Tensor logits_of(const Tensor& boxes) const {
    const MapAxis rows(3, 96, floats({96, 48}).to(device()));
    const MapAxis columns(4, 128, floats({128, 80}).to(device()));
    return classifier(map.to(device()), rows, columns,
                      boxes.view({-1, 4}).to(device()).expand({1, 2, -1, 4}))
        .cpu()[0];
  }

  /// Makes each label's logit one of the normalised channels.
  void pass_channels_on() const {
    for (const Parameter& parameter : parameters.all()) {
      if (parameter.name == "logits.weight") parameter.value.detach().copy_(at::eye(3));
    }
  }

  Tensor mean_over(int64_t image, int top, int bottom, int left, int right) const {
    const Tensor pixels = at::layer_norm(map[image].permute({1, 2, 0}), {3})
                              .repeat_interleave(32, 0)
                              .repeat_interleave(32, 1);
    return pixels.slice(0, top, bottom).slice(1, left, right).flatten(0, 1).mean(0);
  }

  Parameters parameters{device(), 0};
  PooledClassifier classifier{Scope(parameters), 3, 3};
  Tensor map = at::arange(72, at::kFloat).square().sin().view({2, 3, 3, 4});
};
GOSHAWK_ON_EACH_DEVICE(PooledClasses);

TEST_P(PooledClasses, AddNothingAtFirst) {
  EXPECT_TRUE(logits_of(floats({0.5, 0.5, 0.3, 0.3})).equal(at::zeros({2, 1, 3})));
}

TEST_P(PooledClasses, AreAveragedOverTheBoxWithoutThePadding) {
  pass_channels_on();
  const Tensor logits = logits_of(floats({0.375, 0.5, 0.5, 0.5, 1, 1, 1, 1}, {2, 4}));
  const Tensor expected = at::stack({mean_over(0, 24, 72, 16, 80), mean_over(0, 48, 96, 64, 128),
                                     mean_over(1, 12, 36, 10, 50), mean_over(1, 24, 48, 40, 80)});
  EXPECT_TRUE(at::allclose(logits.flatten(0, 1), expected, 0, 1e-4)) << logits << expected;
}

TEST_P(PooledClasses, AreZeroForABoxWithNoArea) {
  pass_channels_on();
  EXPECT_TRUE(logits_of(floats({0.3, 0.3, 0, 0})).equal(at::zeros({2, 1, 3})));
}

}  // namespace
}  // namespace goshawk::test
