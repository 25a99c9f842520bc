#include "goshawk/ops/attention/attention.h"

#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>

#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

struct Inputs {
  Inputs(int64_t queries, int64_t keys, int64_t width, bool pads)
      : tokens{2 * at::randn({2, queries, 3, width}), at::randn({2, keys, 3, width}),
               at::randn({2, keys, 3, width})},
        gradient(at::randn_like(tokens[0])) {
    if (pads) present = (at::rand({2, keys}) < 0.6).index_fill(1, at::tensor(keys - 1), true);
  }

  /// The result, and then the gradient of each input.
  template <class Op>
  std::vector<Tensor> run(Op op, at::ScalarType type = at::kFloat) const {
    std::vector<Tensor> leaves;
    leaves.reserve(tokens.size());
    for (const Tensor& one : tokens) leaves.push_back(one.detach().to(type).requires_grad_());
    std::vector<Tensor> results = {op(leaves[0], leaves[1], leaves[2], present)};
    results[0].backward(gradient.to(type));
    for (const Tensor& leaf : leaves) results.push_back(leaf.grad());
    return results;
  }

  std::array<Tensor, 3> tokens;
  Tensor gradient;
  Tensor present;
};

TEST(Attention, EqualsThePlainVersionInBothDirections) {
  prepare_test();
  for (const auto& [queries, keys, width] :
       {std::array{1, 1, 1}, {5, 3, 7}, {49, 257, 32}, {130, 600, 64}}) {
    for (const bool pads : {false, true}) {
      const Inputs inputs(queries, keys, width, pads);
      const std::vector<Tensor> found = inputs.run(ops::attention);
      const std::vector<Tensor> expected = inputs.run(ops::attention_plain, at::kDouble);
      EXPECT_THAT(found[0].grad_fn()->name(), HasSubstr("FusedAttention"));
      for (size_t i = 0; i < found.size(); ++i)
        EXPECT_TRUE(close(found[i], expected[i], 1e-5)) << keys << " keys, result " << i;
    }
  }
}

TEST(Attention, GivesTheSameBitsOnAnyNumberOfThreads) {
  prepare_test();
  const int usual = at::get_num_threads();
  const auto restore = c10::make_scope_exit([&] { at::set_num_threads(usual); });
  const Inputs inputs(100, 300, 32, true);
  at::set_num_threads(1);
  const std::vector<Tensor> expected = inputs.run(ops::attention);
  at::set_num_threads(7);
  const std::vector<Tensor> found = inputs.run(ops::attention);
  for (size_t i = 0; i < found.size(); ++i) EXPECT_TRUE(close(found[i], expected[i])) << i;
}

TEST(Attention, TakesHugeLogitsAndLetsNaNThrough) {
  prepare_test();
  Inputs inputs(4, 20, 8, false);
  inputs.tokens[0] *= 1e6;
  EXPECT_TRUE(close(inputs.run(ops::attention)[0], inputs.run(ops::attention_plain)[0], 1e-6));
  inputs.tokens[1][1][13][2][0] = NAN;
  const Tensor is_nan = inputs.run(ops::attention)[0].isnan();
  EXPECT_TRUE(is_nan[1].select(1, 2).all().item<bool>());
  EXPECT_EQ(is_nan.sum().item<int64_t>(), 4 * 8);
}

}  // namespace
}  // namespace goshawk::test
