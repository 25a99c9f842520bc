#include "goshawk/report/drawing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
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

void draw_object(cv::Mat& picture, const Object& object, const Image& record,
                 const std::string& name, const cv::Scalar& colour) {
  const double zoom = static_cast<double>(picture.cols) / record.width;
  if (const auto* mask = std::get_if<Rle>(&object.segmentation))
    draw_mask(picture, *mask, colour, 1);
  if (const auto* polygons = std::get_if<Polygons>(&object.segmentation)) {
    Polygons zoomed = *polygons;
    for (auto& part : zoomed) {
      for (double& coordinate : part) coordinate *= zoom;
    }
    draw_mask(picture, rasterize(zoomed, picture.rows, picture.cols), colour, 1);
  }
  const Rect& box = object.box;
  const cv::Rect frame =
      cv::Rect2d(box.x * zoom, box.y * zoom, box.width * zoom, box.height * zoom);
  cv::rectangle(picture, frame, colour, 2);
  draw_tag(picture, excerpt(name), frame.tl(), colour, 1);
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

cv::Mat draw_labels(const cv::Mat& image, const Image& record, std::span<const Category> categories,
                    int side) {
  constexpr int kMargin = 4;
  constexpr int kCaption = 22;
  const cv::Scalar grey = cv::Scalar::all(190);
  const double zoom =
      std::min((side - 2.0 * kMargin) / image.cols, (side - 2.0 * kMargin - kCaption) / image.rows);
  const cv::Size size(std::max(static_cast<int>(image.cols * zoom), 1),
                      std::max(static_cast<int>(image.rows * zoom), 1));
  cv::Mat picture;
  cv::resize(image, picture, size, 0, 0, cv::INTER_AREA);
  for (const Object& object : record.ignored) draw_object(picture, object, record, "ignored", grey);
  for (const Object& object : record.objects) {
    const std::string& name = categories[object.category].name;
    draw_object(picture, object, record, object.crowd ? name + " (crowd)" : name,
                object.crowd ? grey : colour_of(object.category));
  }
  cv::Mat tile(side, side, CV_8UC3, cv::Scalar::all(32));
  picture.copyTo(tile(cv::Rect({kMargin, kMargin + kCaption}, size)));
  cv::putText(tile, excerpt(fs::path(record.file).filename().string()),
              {kMargin, kCaption - kMargin}, cv::FONT_HERSHEY_SIMPLEX, 0.45, cv::Scalar::all(230),
              1, cv::LINE_AA);
  return tile;
}

cv::Mat contact_sheet(std::span<const cv::Mat> tiles) {
  const auto count = static_cast<int>(tiles.size());
  const auto columns = static_cast<int>(std::ceil(std::sqrt(count)));
  const cv::Size size = tiles.front().size();
  cv::Mat sheet((count + columns - 1) / columns * size.height, columns * size.width, CV_8UC3,
                cv::Scalar::all(32));
  for (int i = 0; i < count; ++i)
    tiles[i].copyTo(sheet(cv::Rect({i % columns * size.width, i / columns * size.height}, size)));
  return sheet;
}

void write_picture(const fs::path& path, const cv::Mat& picture) {
  std::vector<uint8_t> bytes;
  cv::imencode(path.extension().string(), picture, bytes);
  write_atomically(path, std::string(bytes.begin(), bytes.end()));
}

}  // namespace goshawk
