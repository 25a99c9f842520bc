#include <fmt/format.h>

#include <opencv2/imgcodecs.hpp>

#include "goshawk/data/resize.h"
#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

TEST(Resize, SizesAreTheOriginals) {
  for (const auto& [from, to] :
       std::vector<std::pair<cv::Size, cv::Size>>{{{640, 480}, {1066, 800}},
                                                  {{640, 427}, {1199, 800}},
                                                  {{500, 333}, {1201, 800}},
                                                  {{640, 360}, {1333, 750}},
                                                  {{640, 200}, {1334, 417}},
                                                  {{1242, 375}, {1331, 402}},
                                                  {{480, 640}, {800, 1066}},
                                                  {{9000, 2}, {1333, 1}}}) {
    EXPECT_EQ(resized_size(from, 800, 1333), to) << from;
  }
}

TEST(Resize, PixelsArePillows) {
  const fs::path folder = source_path("tests/data/oracles");
  const cv::Mat source = cv::imread(folder / "resize_source.png");
  for (const cv::Size size : {cv::Size(50, 37), {13, 9}, {31, 40}, {4, 23}, {1, 1}}) {
    const cv::Mat expected =
        cv::imread(folder / fmt::format("resize_{}x{}.png", size.width, size.height));
    EXPECT_EQ(cv::norm(resize_image(source, size), expected, cv::NORM_INF), 0) << size;
  }
}

}  // namespace
}  // namespace goshawk::test
