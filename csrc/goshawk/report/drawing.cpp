#include "goshawk/report/drawing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <ranges>

#include "goshawk/base/files.h"
#include "goshawk/base/text.h"
#include "goshawk/report/tags.h"

namespace goshawk {
namespace {

constexpr double kLeastSide = 640;
constexpr double kMaskOpacity = 0.4;
constexpr double kRegionOpacity = 0.55;

/// Hues a golden angle apart, so that neighbouring categories never look alike. Each further dozen
/// has another shade, since the hues come round again.
cv::Scalar colour_of(int category) {
  constexpr std::array<std::array<uint8_t, 2>, 4> kShades = {
      {{190, 255}, {90, 255}, {255, 185}, {120, 190}}};
  const auto [saturation, value] = kShades[category / 12 % kShades.size()];
  cv::Mat3b pixel(1, 1,
                  cv::Vec3b(static_cast<uint8_t>((20 + category * 69) % 180), saturation, value));
  cv::cvtColor(pixel, pixel, cv::COLOR_HSV2BGR);
  return pixel(0, 0);
}

/// Its cost follows the mask, and not the picture.
void draw_mask(cv::Mat& picture, const Rle& mask, const cv::Scalar& colour, int thickness) {
  const Rect bounds = bounds_of(mask);
  const cv::Rect window =
      cv::Rect(cv::Rect2d(bounds.x - 1, bounds.y - 1, bounds.width + 2, bounds.height + 2)) &
      cv::Rect(0, 0, mask.width, mask.height);
  const double zoom = static_cast<double>(picture.cols) / mask.width;
  const cv::Rect place =
      cv::Rect(window.tl() * zoom, window.br() * zoom) & cv::Rect({}, picture.size());
  if (bounds.area() == 0 || place.empty()) return;
  cv::Mat inside;
  cv::resize(bitmap_in(mask, window), inside, place.size());
  inside = inside > 127;
  const cv::Mat tinted = picture(place) * (1 - kMaskOpacity) + colour * kMaskOpacity;
  tinted.copyTo(picture(place), inside);
  std::vector<std::vector<cv::Point>> outlines;
  cv::findContours(inside, outlines, cv::RETR_LIST, cv::CHAIN_APPROX_SIMPLE, place.tl());
  cv::drawContours(picture, outlines, -1, colour, thickness, cv::LINE_AA);
}

/// `points` has the place of each keypoint that is to be drawn.
void draw_skeleton(cv::Mat& picture, const Skeleton& skeleton,
                   const std::map<int, cv::Point>& points, const cv::Scalar& colour,
                   int thickness) {
  for (const auto& [from, to] : skeleton.edges) {
    if (points.contains(from) && points.contains(to))
      cv::line(picture, points.at(from), points.at(to), colour, 2 * thickness, cv::LINE_AA);
  }
  for (const auto& [keypoint, point] : points) {
    cv::circle(picture, point, 4 * thickness, cv::Scalar::all(255), cv::FILLED, cv::LINE_AA);
    cv::circle(picture, point, 3 * thickness, colour_of(keypoint), cv::FILLED, cv::LINE_AA);
  }
}

/// Returns its box in the picture.
cv::Rect draw_object(cv::Mat& picture, const Object& object, const Image& record,
                     const Category& category, const cv::Scalar& colour) {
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
  std::map<int, cv::Point> points;
  for (size_t i = 0; i + 2 < object.keypoints.size(); i += 3) {
    const cv::Point2d point = cv::Point2d(object.keypoints[i], object.keypoints[i + 1]) * zoom;
    if (object.keypoints[i + 2] > 0 && cv::Rect2d({}, cv::Size2d(picture.size())).contains(point))
      points[static_cast<int>(i / 3)] = point;
  }
  draw_skeleton(picture, category.skeleton, points, colour, 1);
  return frame;
}

/// Tints the regions of a label map, and names each where it is widest, if there is room.
void draw_regions(cv::Mat& picture, std::span<const Region> regions,
                  std::span<const Category> categories, int thickness) {
  std::vector<std::pair<int, cv::Point>> tags;
  for (const Region& region : regions) {
    const Rle& mask = region.mask;
    cv::Mat inside;
    cv::resize(bitmap_in(mask, {0, 0, mask.width, mask.height}), inside, picture.size(), 0, 0,
               cv::INTER_NEAREST_EXACT);
    const cv::Mat tinted =
        picture * (1 - kRegionOpacity) + colour_of(region.category) * kRegionOpacity;
    tinted.copyTo(picture, inside);
    cv::Mat border;
    cv::morphologyEx(inside, border, cv::MORPH_GRADIENT, {});
    picture.setTo(colour_of(region.category), border & inside);

    cv::copyMakeBorder(inside, inside, 1, 1, 1, 1, cv::BORDER_CONSTANT);
    cv::Mat depths;
    cv::distanceTransform(inside, depths, cv::DIST_L2, 3);
    double depth = 0;
    cv::Point middle;
    cv::minMaxLoc(depths, nullptr, &depth, nullptr, &middle);
    if (depth >= 8 * thickness) tags.emplace_back(region.category, middle);
  }
  Tagger tagger(picture, thickness);
  for (const auto& [category, middle] : tags) {
    const std::string name = excerpt(categories[category].name);
    const cv::Point corner = middle + cv::Point(-3 * static_cast<int>(name.size()), 8) * thickness;
    tagger.add(name, "", {corner, corner}, colour_of(category));
  }
}

void draw_boxes(cv::Mat& picture, std::span<const Result> results,
                std::span<const Category> categories, double zoom, int thickness) {
  const auto frame_of = [&](const Result& result) -> cv::Rect {
    const Rect box = result.box.value_or(Rect{});
    return cv::Rect2d(box.x * zoom, box.y * zoom, box.width * zoom, box.height * zoom);
  };
  auto objects = results | std::views::reverse;
  for (const Result& result : objects) {
    const cv::Scalar colour = colour_of(result.category);
    cv::rectangle(picture, frame_of(result), colour, 2 * thickness);
    std::map<int, cv::Point> points;
    for (int keypoint = 0; const auto& [x, y, confidence] : result.keypoints) {
      if (confidence >= Keypoint::kSure) points[keypoint] = cv::Point2d(x, y) * zoom;
      ++keypoint;
    }
    draw_skeleton(picture, categories[result.category].skeleton, points, colour, thickness);
  }
  Tagger tagger(picture, thickness);
  for (const Result& result : results) {  // no line crosses a name
    tagger.add(excerpt(categories[result.category].name), fmt::format(" {:.2f}", result.score),
               frame_of(result), colour_of(result.category));
  }
}

cv::Mat fitted(const cv::Mat& image, cv::Size room) {
  const double zoom = std::min(static_cast<double>(room.width) / image.cols,
                               static_cast<double>(room.height) / image.rows);
  cv::Mat picture;
  cv::resize(image, picture,
             {std::max(static_cast<int>(image.cols * zoom), 1),
              std::max(static_cast<int>(image.rows * zoom), 1)},
             0, 0, cv::INTER_AREA);
  return picture;
}

}  // namespace

cv::Mat1b bitmap_in(const Rle& mask, cv::Rect window) {
  cv::Mat1b bitmap(window.size(), 0);
  int64_t first = 0;
  for (size_t run = 0; run < mask.runs.size(); first += mask.runs[run++]) {
    for (int64_t i = first; run % 2 == 1 && i < first + mask.runs[run]; ++i)
      bitmap(cv::Point(static_cast<int>(i / mask.height), static_cast<int>(i % mask.height)) -
             window.tl()) = 255;
  }
  return bitmap;
}

cv::Mat draw_predictions(const cv::Mat& image, const Predictions& predictions,
                         std::span<const Category> categories) {
  constexpr int kThickest = 3;  // a larger image is looked at in parts
  const double side = std::max(image.cols, image.rows);
  const double zoom = std::max(kLeastSide / side, 1.0);
  const int thickness = std::clamp(static_cast<int>(side / kLeastSide), 1, kThickest);
  cv::Mat picture;
  cv::resize(image, picture, {}, zoom, zoom, cv::INTER_CUBIC);
  for (const Result& result : predictions.objects) {
    if (result.mask) draw_mask(picture, *result.mask, colour_of(result.category), thickness);
  }
  draw_regions(picture, predictions.regions, categories, thickness);
  draw_boxes(picture, predictions.objects, categories, zoom, thickness);
  return picture;
}

cv::Mat draw_small_predictions(const cv::Mat& image, const Predictions& predictions,
                               std::span<const Category> categories, cv::Size room) {
  cv::Mat picture = fitted(image, room);
  draw_regions(picture, predictions.regions, categories, 1);
  draw_boxes(picture, predictions.objects, categories,
             static_cast<double>(picture.cols) / image.cols, 1);
  return picture;
}

cv::Mat draw_small_labels(const cv::Mat& image, const Image& record,
                          std::span<const Category> categories, cv::Size room) {
  const cv::Scalar grey = cv::Scalar::all(190);
  cv::Mat picture = fitted(image, room);
  std::vector<std::tuple<std::string, cv::Rect, cv::Scalar>> tags;
  const auto draw = [&](const Object& object, const Category& category, const cv::Scalar& colour) {
    tags.emplace_back(excerpt(category.name) + (object.crowd ? " (crowd)" : ""),
                      draw_object(picture, object, record, category, colour), colour);
  };
  for (const Object& object : record.ignored) draw(object, {.name = "ignored"}, grey);
  for (const Object& object : record.objects)
    draw(object, categories[object.category], object.crowd ? grey : colour_of(object.category));
  Tagger tagger(picture, 1);
  for (const auto& [name, frame, colour] : tags) tagger.add(name, "", frame, colour);
  return picture;
}

cv::Mat captioned_tile(const std::string& caption, int side,
                       const std::function<cv::Mat(cv::Size room)>& draw) {
  constexpr int kMargin = 4;
  constexpr int kCaption = 22;
  const cv::Mat picture = draw({side - 2 * kMargin, side - 2 * kMargin - kCaption});
  cv::Mat tile(side, side, CV_8UC3, cv::Scalar::all(32));
  picture.copyTo(tile(cv::Rect({kMargin, kMargin + kCaption}, picture.size())));
  draw_text(tile, excerpt(caption), 13, {kMargin, kMargin}, cv::Scalar::all(230));
  return tile;
}

cv::Mat draw_ids(cv::Size size, std::span<const Region> regions,
                 std::span<const Category> categories) {
  const auto id_of = [](const Category& category) {
    return static_cast<double>(parse_integer(category.id.text).value_or(0));
  };
  const bool needs_16_bits = std::ranges::any_of(
      categories, [&](const Category& category) { return id_of(category) > 255; });
  cv::Mat ids(size, needs_16_bits ? CV_16U : CV_8U,
              cv::Scalar(65535));  // the largest value, where no region is
  for (const Region& region : regions) {
    ids.setTo(id_of(categories[region.category]), bitmap_in(region.mask, {{}, size}));
  }
  return ids;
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
  constexpr int kLongestJpegSide = 65500;  // libjpeg's limit
  cv::Mat fitted = picture;
  const int longest = std::max(picture.rows, picture.cols);
  if (longest > kLongestJpegSide && (has_extension(path, ".jpg") || has_extension(path, ".jpeg"))) {
    const auto scaled = [&](int64_t side) {
      return std::max(static_cast<int>(side * kLongestJpegSide / longest), 1);
    };
    cv::resize(picture, fitted, {scaled(picture.cols), scaled(picture.rows)}, 0, 0, cv::INTER_AREA);
  }
  std::vector<uint8_t> bytes;
  if (!cv::imencode(path.extension().string(), fitted, bytes) || bytes.empty())
    throw std::system_error(std::make_error_code(std::errc::file_too_large),
                            "cannot write " + path.string());
  write_atomically(path, std::string(bytes.begin(), bytes.end()));
}

}  // namespace goshawk
