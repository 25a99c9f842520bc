#include "goshawk/report/prelabels/prelabels.h"

#include <opencv2/imgproc.hpp>
#include "goshawk/annotations/formats/outline.h"
#include "goshawk/annotations/geometry/rect_geometry.h"

namespace goshawk {
namespace {

std::vector<double> simplified(const std::vector<double>& loop) {
  constexpr double kTolerance = 0.9;  // pixels: enough to straighten a staircase
  std::vector<cv::Point> corners;
  cv::Mat points;
  cv::Mat(loop).reshape(2).convertTo(points, CV_32S);
  cv::approxPolyDP(points, corners, kTolerance, /*closed=*/true);
  if (corners.size() < 4) return loop;
  std::vector<double> kept;
  for (const cv::Point corner : corners) kept.insert(kept.end(), {1.0 * corner.x, 1.0 * corner.y});
  return kept;
}

Segmentation outline_of(const Rle& mask) {
  constexpr double kSpeck = 0.002;  // of the mask; such parts and holes are left out
  const double least = kSpeck * static_cast<double>(area_of(mask));
  Polygons loops = trace_loops(mask);
  if (loops.empty()) return {};
  const auto size = [](const std::vector<double>& loop) {
    return bounds_of(Polygons{loop}).area();
  };
  const double largest = size(std::ranges::max(loops, {}, size));
  std::erase_if(loops, [&](const auto& loop) { return size(loop) < std::min(least, largest); });
  std::ranges::transform(loops, loops.begin(), simplified);
  return Polygons{join_loops(loops)};
}

double rounded(double pixels) {
  return std::round(100 * pixels) / 100;
}

}  // namespace

std::optional<Object> as_label(const Result& result, const Image& image) {
  const Rect box = clipped(result.bounds(), image.width, image.height);
  Object object{.category = result.category,
                .box = {rounded(box.x), rounded(box.y), rounded(box.width), rounded(box.height)},
                .score = result.score};
  if (object.box.width <= 0 || object.box.height <= 0) return std::nullopt;
  if (result.mask) object.segmentation = outline_of(*result.mask);
  for (const auto& [x, y, confidence] : result.keypoints) {
    const bool is_found =
        confidence >= Keypoint::kSure && x >= 0 && y >= 0 && x <= image.width && y <= image.height;
    object.keypoints.insert(
        object.keypoints.end(),
        {is_found ? rounded(x) : 0, is_found ? rounded(y) : 0, is_found ? 2.0 : 0});
  }
  return object;
}

}  // namespace goshawk
