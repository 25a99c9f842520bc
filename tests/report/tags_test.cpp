#include "goshawk/report/tags.h"

#include "goshawk/report/text_raster.h"
#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

TEST(Tags, DoNotCoverEachOtherInACrowd) {
  cv::Mat picture(480, 640, CV_8UC3, cv::Scalar());
  Tagger tagger(picture, 1);
  std::vector<cv::Rect> placed;
  for (int i = 0; i < 60; ++i) {
    const cv::Rect box(i % 10 * 60, i / 10 * 20, 80, 90);
    const cv::Rect tag = tagger.add("pigeon", "0.93", box, {0, 0, 255});
    if (tag.empty()) continue;
    EXPECT_EQ(tag & cv::Rect(0, 0, 640, 480), tag);
    for (const cv::Rect& other : placed) EXPECT_TRUE((tag & other).empty());
    placed.push_back(tag);
  }
  EXPECT_EQ(placed.size(), 60U);
}

TEST(Text, HasTheLettersOfOtherScriptsAndJoinsThem) {
  const auto width_of = [](const std::string& text) { return rasterize_text(text, 32).cols; };
  EXPECT_EQ(cv::norm(rasterize_text("сор", 32), rasterize_text("cop", 32)), 0);  // look-alikes
  EXPECT_GT(width_of("ЖЖЖ"), 1.5 * width_of("ιιι"));
  EXPECT_LT(width_of("ببب"), 0.8 * 3 * width_of("ب"));
}

TEST(Text, TellsApartNamesThatNoFontHas) {
  EXPECT_GT(cv::norm(rasterize_text("\U0010FFF0", 32), rasterize_text("\U0010FFF1", 32)), 0);
}

}  // namespace
}  // namespace goshawk::test
