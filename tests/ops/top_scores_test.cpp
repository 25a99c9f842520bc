#include "goshawk/ops/boxes/top_scores.h"

#include "goshawk/ops/boxes/nms.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

TEST(TopScores, AreTheFirstOfAStableSort) {
  prepare_test();
  const Tensor odd = floats({NAN, INFINITY, -INFINITY});
  for (const int64_t length : {1, 63, 200, 5000}) {
    const Tensor rising = at::arange(length, at::kFloat);
    const Tensor spoilt = odd.index({at::randint(3, length, at::kLong)});
    const Tensor scores = at::stack({at::randn(length), at::randn(length).round(), rising, -rising,
                                     spoilt, at::where(at::rand(length) < 0.9, spoilt, rising)});
    const auto [sorted, order] = scores.nan_to_num(ops::kAbsent, ops::kAbsent, ops::kAbsent)
                                     .sort(/*stable=*/true, 1, /*descending=*/true);
    for (const int64_t count : {int64_t{1}, (length + 9) / 10, length}) {
      const auto [best, indices] = ops::top_scores(scores, count);
      EXPECT_TRUE(best.equal(sorted.slice(1, 0, count))) << count << " of " << length;
      EXPECT_TRUE(indices.equal(order.slice(1, 0, count))) << count << " of " << length;
    }
  }
}

}  // namespace
}  // namespace goshawk::test
