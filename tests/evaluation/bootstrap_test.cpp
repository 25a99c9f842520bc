#include "goshawk/evaluation/bootstrap.h"

#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

constexpr Rect kBox{.x = 10, .y = 10, .width = 40, .height = 40};

/// One object in each image, of which the first `found` are detected.
ResampledScores scores_with(int images, int found) {
  Dataset truth{.categories = {{.id = {"1"}, .name = "cat"}}};
  std::vector<Result> results;
  for (int i = 0; i < images; ++i) {
    Image& image = truth.images.emplace_back();
    image.id = {std::to_string(i)};
    image.objects.push_back({.box = kBox, .area = kBox.area()});
    if (i < found) results.push_back({.image = i, .score = 0.9, .box = kBox});
  }
  return resample_ap(truth, results, 100);
}

TEST(Bootstrap, GivesTheBinomialIntervalOfARecall) {
  const auto [low, high] = interval_of(scores_with(400, 200));
  EXPECT_NEAR(low, 0.5 - 1.96 * 0.025, 0.011);
  EXPECT_NEAR(high, 0.5 + 1.96 * 0.025, 0.011);
}

TEST(Bootstrap, PairsTheResamplesOfTwoModels) {
  const ResampledScores before = scores_with(400, 200);
  const ResampledScores after = scores_with(400, 216);
  EXPECT_LT(interval_of(after).low, interval_of(before).high);
  EXPECT_GT(interval_of_difference(before, after).low, 0);
  EXPECT_EQ(interval_of_difference(before, before).high, 0);
}

TEST(Bootstrap, ClaimsNoIntervalFromAFewImages) {
  EXPECT_TRUE(scores_with(9, 5).empty());
  EXPECT_FALSE(scores_with(10, 5).empty());
}

}  // namespace
}  // namespace goshawk::test
