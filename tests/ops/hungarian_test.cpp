#include "goshawk/ops/boxes/hungarian.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

using Hungarian = OnEachDevice;
GOSHAWK_ON_EACH_DEVICE(Hungarian);

/// Over all ways to pair the rows with the columns.
double least_cost(Tensor costs) {
  if (costs.size(0) > costs.size(1)) costs = costs.t();
  const auto cost = costs.accessor<float, 2>();
  std::vector<int64_t> columns(costs.size(1));
  std::iota(columns.begin(), columns.end(), 0);
  double least = INFINITY;
  do {
    double total = 0;
    for (int64_t row = 0; row < costs.size(0); ++row) total += cost[row][columns[row]];
    least = std::min(least, total);
  } while (std::ranges::next_permutation(columns).found);
  return least;
}

TEST_P(Hungarian, FindsTheLeastCostOfEachImageWhateverItsPadding) {
  const std::vector<int64_t> counts = {0, 1, 4, 6};
  const std::vector costs = {at::randn({2, 4, 6, 5}), at::randint(3, {3, 4, 6, 4}, at::kFloat)};
  const std::vector<Tensor> found = ops::hungarian_match(
      {costs[0].to(device()), costs[1].to(device())}, longs(counts).to(device()));
  for (size_t kind = 0; kind < costs.size(); ++kind) {
    for (int64_t i = 0; i < 4 * costs[kind].size(0); ++i) {
      const Tensor own = costs[kind][i / 4][i % 4].slice(0, 0, counts[i % 4]);
      const Tensor objects = found[kind][i / 4][i % 4].cpu();
      const Tensor queries = (objects >= 0).nonzero().flatten();
      const Tensor matched = objects.index({queries});
      EXPECT_EQ(matched.numel(), std::min(own.size(0), own.size(1)));
      EXPECT_EQ(std::get<0>(at::_unique(matched)).numel(), matched.numel());
      EXPECT_NEAR(own.index({matched, queries}).sum().item<double>(), least_cost(own), 1e-5);
    }
  }
}

TEST_P(Hungarian, AvoidsCostsThatAreNotFiniteAndEndsIfAllAre) {
  const auto match = [&](const std::vector<float>& costs) {
    return ops::hungarian_match({floats(costs, {1, 2, 3}).to(device())},
                                longs({2}).to(device()))[0][0]
        .cpu();
  };
  EXPECT_TRUE(close(match({NAN, 3e38, -INFINITY, INFINITY, -3e38, 3e38}), longs({-1, 0, 1})));
  EXPECT_TRUE(close(std::get<0>(match(std::vector<float>(6, NAN)).sort()), longs({-1, 0, 1})));
}

}  // namespace

}  // namespace goshawk::test
