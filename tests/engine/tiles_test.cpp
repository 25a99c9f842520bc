#include "goshawk/engine/prediction/tiles.h"

#include "goshawk/base/random.h"
#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

TEST(Tiles, CoverTheImageAndOverlap) {
  EXPECT_THAT(windows_of({100, 60}, {.side = 100}), ElementsAre(cv::Rect(0, 0, 100, 60)));
  EXPECT_THAT(windows_of({200, 60}, {.side = 100}),
              ElementsAre(cv::Rect(0, 0, 200, 60), cv::Rect(0, 0, 100, 60),
                          cv::Rect(50, 0, 100, 60), cv::Rect(100, 0, 100, 60)));
}

TEST(Tiles, AreTheSameForAnOverlapThatWasAFloat) {
  const std::vector<cv::Rect> windows = windows_of({1920, 1920}, {.side = 384, .overlap = 0.2F});
  EXPECT_EQ(windows.size(), 1 + 6 * 6);
  EXPECT_EQ(windows, windows_of({1920, 1920}, {.side = 384, .overlap = 0.2}));
}

TEST(Tiles, APerfectDetectorFindsEachObjectOnceAndWhole) {
  // It sees any part in a tile, and in the whole image only the large object.
  std::vector<cv::Rect> objects = {{30, 700, 900, 250}};
  Random random(0);
  for (int i = 0; i < 140; ++i)
    objects.emplace_back(i % 14 * 70 + static_cast<int>(random.below(30)), i / 14 * 68,
                         10 + static_cast<int>(random.below(28)), 35);
  const std::vector<cv::Rect> windows = windows_of({1000, 1000}, {.side = 256});
  std::vector<std::vector<Result>> found(windows.size());
  for (size_t window = 0; window < windows.size(); ++window) {
    for (const cv::Rect object : std::span(objects).first(window == 0 ? 1 : objects.size())) {
      if (const cv::Rect2d seen = object & windows[window]; !seen.empty())
        found[window].push_back(
            {.score = random.uniform(0.5, 1),
             .box = Rect{.x = seen.x, .y = seen.y, .width = seen.width, .height = seen.height}});
    }
  }
  std::vector<cv::Rect> merged;
  for (const Result& result : merge_windows(found, windows)) {
    const Rect box = result.box.value_or(Rect());
    merged.push_back(cv::Rect2d(box.x, box.y, box.width, box.height));
  }
  EXPECT_THAT(merged, ::testing::UnorderedElementsAreArray(objects));
}

}  // namespace
}  // namespace goshawk::test
