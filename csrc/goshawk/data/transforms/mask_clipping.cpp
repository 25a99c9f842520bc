#include "goshawk/data/transforms/mask_clipping.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace goshawk {
namespace {

/// One pass of Sutherland and Hodgman: the points where `sign` · (coordinate − `limit`) ≥ 0.
std::vector<float> on_one_side(const std::vector<float>& points, size_t axis, float limit,
                               float sign) {
  std::vector<float> kept;
  for (size_t i = 0; i < points.size(); i += 2) {
    const size_t next = (i + 2) % points.size();
    const float here = sign * (points[i + axis] - limit);
    const float there = sign * (points[next + axis] - limit);
    if (here >= 0) kept.insert(kept.end(), {points[i], points[i + 1]});
    if (here * there >= 0) continue;
    for (const size_t k : {0, 1})
      kept.push_back(std::lerp(points[i + k], points[next + k], here / (here - there)));
  }
  return kept;
}

void clip_polygons(PolygonMask& mask, cv::Size2f size) {
  for (std::vector<float>& points : mask) {
    points = on_one_side(on_one_side(points, 0, 0, 1), 0, size.width, -1);
    points = on_one_side(on_one_side(points, 1, 0, 1), 1, size.height, -1);
  }
  std::erase_if(mask, [](const std::vector<float>& points) { return points.size() < 6; });
}

/// The first and the end of the bitmap's `pixels` that fall on the `length` of the input.
std::pair<int64_t, int64_t> shown_range(const MaskPlacement& placement, int length, int pixels) {
  const auto original = [&](int place) {
    return std::clamp<double>((static_cast<double>(place) - placement.shift) / placement.scale, 0,
                              pixels);
  };
  const auto [first, end] = std::minmax({original(0), original(length)});
  return {std::llround(std::floor(first)), std::llround(std::ceil(end))};
}

void clip_bitmap(BitmapMask& mask, cv::Size size) {
  const int64_t height = mask.pixels.height;
  const auto [left, right] = shown_range(mask.x, size.width, mask.pixels.width);
  const auto [top, bottom] = shown_range(mask.y, size.height, mask.pixels.height);
  std::vector<uint32_t> toggles;
  int64_t end = 0;
  for (bool is_set = true; const uint32_t run : mask.pixels.runs) {
    const int64_t begin = std::exchange(end, end + run);
    is_set = !is_set;
    if (!is_set) continue;
    for (int64_t x = std::max(begin / height, left); x < right && x * height < end; ++x) {
      const int64_t from = std::max(begin, x * height + top);
      const int64_t to = std::min(end, x * height + bottom);
      if (from < to)
        toggles.insert(toggles.end(), {static_cast<uint32_t>(from), static_cast<uint32_t>(to)});
    }
  }
  mask.pixels = rle_from_toggles(toggles, mask.pixels.height, mask.pixels.width);
}

}  // namespace

void clip(InstanceMask& mask, cv::Size size) {
  if (auto* const polygons = std::get_if<PolygonMask>(&mask)) clip_polygons(*polygons, size);
  if (auto* const bitmap = std::get_if<BitmapMask>(&mask)) clip_bitmap(*bitmap, size);
}

}  // namespace goshawk
