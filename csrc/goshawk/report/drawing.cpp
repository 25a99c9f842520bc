#include "goshawk/report/drawing.h"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <ranges>

#include "goshawk/base/files.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

constexpr double kLeastSide = 640;
constexpr double kMaskOpacity = 0.4;

/// Hues a golden angle apart, so that neighbouring categories never look alike.
cv::Scalar colour_of(int category) {
  cv::Mat3b pixel(1, 1, cv::Vec3b(static_cast<uint8_t>((20 + category * 69) % 180), 190, 255));
  cv::cvtColor(pixel, pixel, cv::COLOR_HSV2BGR);
  return pixel(0, 0);
}

void draw_mask(cv::Mat& picture, const Rle& mask, const cv::Scalar& colour, int thickness) {
  std::vector<uint8_t> bitmap = to_bitmap(mask);
  cv::Mat inside;
  cv::resize(cv::Mat(mask.height, mask.width, CV_8UC1, bitmap.data()) * 255, inside,
             picture.size());
  inside = inside > 127;
  const cv::Mat tinted = picture * (1 - kMaskOpacity) + colour * kMaskOpacity;
  tinted.copyTo(picture, inside);
  std::vector<std::vector<cv::Point>> outlines;
  cv::findContours(inside, outlines, cv::RETR_LIST, cv::CHAIN_APPROX_SIMPLE);
  cv::drawContours(picture, outlines, -1, colour, thickness, cv::LINE_AA);
}

/// A filled tag on the box's upper left corner, kept inside the picture.
void draw_tag(cv::Mat& picture, const std::string& text, cv::Point corner, const cv::Scalar& colour,
              int thickness) {
  const double scale = 0.45 * thickness;
  const int margin = 3 * thickness;
  int descent = 0;
  const cv::Size size =
      cv::getTextSize(text, cv::FONT_HERSHEY_SIMPLEX, scale, thickness, &descent) +
      cv::Size(2 * margin, 2 * margin);
  const cv::Point origin(std::max(std::min(corner.x, picture.cols - size.width), 0),
                         std::max(corner.y - size.height, 0));
  cv::rectangle(picture, cv::Rect(origin, size), colour, cv::FILLED);
  cv::putText(picture, text, origin + cv::Point(margin, size.height - margin - 1),
              cv::FONT_HERSHEY_SIMPLEX, scale, cv::Scalar::all(0), thickness, cv::LINE_AA);
}

}  // namespace

cv::Mat draw_results(const cv::Mat& image, std::span<const Result> results,
                     std::span<const Category> categories) {
  const double side = std::max(image.cols, image.rows);
  const double zoom = std::max(kLeastSide / side, 1.0);
  const int thickness = std::max(static_cast<int>(side / kLeastSide), 1);
  cv::Mat picture;
  cv::resize(image, picture, {}, zoom, zoom, cv::INTER_CUBIC);
  for (const Result& result : results) {
    if (result.mask) draw_mask(picture, *result.mask, colour_of(result.category), thickness);
  }
  for (const Result& result : results | std::views::reverse) {
    const Rect box = result.box.value_or(Rect{});
    const cv::Rect frame =
        cv::Rect2d(box.x * zoom, box.y * zoom, box.width * zoom, box.height * zoom);
    const cv::Scalar colour = colour_of(result.category);
    cv::rectangle(picture, frame, colour, 2 * thickness);
    draw_tag(picture,
             fmt::format("{} {:.2f}", excerpt(categories[result.category].name), result.score),
             frame.tl(), colour, thickness);
  }
  return picture;
}

void write_picture(const fs::path& path, const cv::Mat& picture) {
  std::vector<uint8_t> bytes;
  cv::imencode(path.extension().string(), picture, bytes);
  write_atomically(path, std::string(bytes.begin(), bytes.end()));
}

}  // namespace goshawk
