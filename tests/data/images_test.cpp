#include <fmt/format.h>

#include <opencv2/imgcodecs.hpp>

#include "goshawk/data/decode.h"
#include "goshawk/data/resize.h"
#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

using namespace std::string_literals;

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

TEST(Decode, GreyDeepAndTransparentImagesBecomeBgr) {
  const Scratch scratch;
  for (const cv::Mat& stored : {cv::Mat(2, 3, CV_8UC1, 77), cv::Mat(2, 3, CV_16UC1, 77 * 257),
                                cv::Mat(2, 3, CV_8UC4, cv::Scalar::all(77))}) {
    cv::imwrite(scratch / "a.png", stored);
    EXPECT_EQ(
        decode_image({.file = scratch / "a.png", .width = 3, .height = 2}).at<cv::Vec3b>(1, 2),
        cv::Vec3b::all(77));
  }
}

TEST(Decode, TakesTheFrameThatHasTheStatedSize) {
  std::vector<uint8_t> jpeg;
  cv::imencode(".jpg", cv::Mat(8, 16, CV_8UC3, cv::Scalar::all(0)), jpeg);
  const std::string quarter_turn =
      "\xFF\xE1\0\x22"
      "Exif\0\0MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;
  const Scratch scratch;
  const fs::path file =
      scratch.write("phone.jpg", std::string(jpeg.begin(), jpeg.end()).insert(2, quarter_turn));
  EXPECT_EQ(decode_image({.file = file, .width = 16, .height = 8}).cols, 16);
  EXPECT_EQ(decode_image({.file = file, .width = 8, .height = 16}).cols, 8);
  EXPECT_THAT(error_of([&] { decode_image({.file = file, .width = 32, .height = 16}); }),
              Mentions("phone.jpg is 16×8", "32×16"));
}

TEST(Decode, RefusesWhatIsNoImage) {
  const Scratch scratch;
  for (const char* content : {"", "<html>"}) {
    EXPECT_THAT(error_of([&] { decode_image({.file = scratch.write("a.jpg", content)}); }),
                Mentions("a.jpg cannot be decoded"));
  }
}

}  // namespace
}  // namespace goshawk::test
