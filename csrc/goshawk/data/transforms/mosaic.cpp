#include "goshawk/data/transforms/mosaic.h"

#include "goshawk/data/transforms/mask_clipping.h"

namespace goshawk {
namespace {

Corners shifted(const Corners& box, cv::Point2f by) {
  return {box[0] + by.x, box[1] + by.y, box[2] + by.x, box[3] + by.y};
}

void shift(InstanceMask& mask, cv::Point2f by) {
  if (auto* const bitmap = std::get_if<BitmapMask>(&mask)) {
    bitmap->x.shift += by.x;
    bitmap->y.shift += by.y;
  }
  if (auto* const polygons = std::get_if<PolygonMask>(&mask)) {
    for (std::vector<float>& points : *polygons) {
      for (size_t i = 0; i < points.size(); ++i) points[i] += i % 2 == 0 ? by.x : by.y;
    }
  }
}

/// A keypoint that the crop has cut off would lie on another image, and so loses its label.
void shift(std::vector<float>& keypoints, const cv::Rect2f& cell) {
  for (size_t i = 0; i < keypoints.size(); i += 3) {
    keypoints[i] += cell.x;
    keypoints[i + 1] += cell.y;
    if (!cell.contains(cv::Point2f(keypoints[i], keypoints[i + 1]))) keypoints[i + 2] = 0;
  }
}

}  // namespace

Example empty_mosaic(cv::Size size) {
  return {.pixels = cv::Mat(size, CV_8UC3, cv::Scalar::all(114))};
}

std::vector<cv::Rect> mosaic_cells(cv::Size size, Random random) {
  const auto split = [&](int side) { return static_cast<int>(side * random.uniform(0.25, 0.75)); };
  const int x = split(size.width);
  const int y = split(size.height);
  std::vector<cv::Rect> cells = {{0, 0, x, y},
                                 {x, 0, size.width - x, y},
                                 {0, y, x, size.height - y},
                                 {x, y, size.width - x, size.height - y}};
  std::erase_if(cells, [](const cv::Rect& cell) { return cell.empty(); });
  return cells;
}

void paste_into(Example& mosaic, Example part, cv::Point origin) {
  const cv::Rect cell(origin, part.pixels.size());
  part.pixels.copyTo(mosaic.pixels(cell));
  for (const Corners& box : part.ignored) mosaic.ignored.push_back(shifted(box, origin));
  for (Instance& instance : part.instances) {
    instance.corners = shifted(instance.corners, origin);
    clip(instance.mask, cell.size());  // or it would reach into the next cell
    shift(instance.mask, origin);
    shift(instance.keypoints, cell);
    mosaic.instances.push_back(std::move(instance));
  }
}

}  // namespace goshawk
