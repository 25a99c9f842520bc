#include "goshawk/annotations/polygon.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "goshawk/annotations/polygon_edge.h"
#include "goshawk/base/error.h"

namespace goshawk {
namespace {

Rle rasterize_part(const std::vector<double>& part, int height, int width) {
  const size_t end = part.size() / 2 * 2;
  std::vector<uint32_t> toggles;
  for (size_t i = 0; i < end; i += 2) {
    const size_t next = (i + 2) % end;
    const PolygonEdge edge(part[i], part[i + 1], part[next], part[next + 1]);
    for (int64_t x = edge.first_column(width); x < edge.end_column(width); ++x)
      toggles.push_back(static_cast<uint32_t>(x * height + edge.row_in(x, height)));
  }
  std::ranges::sort(toggles);
  return rle_from_toggles(toggles, height, width);
}

/// By halves, so that many parts do not cost their number squared.
Rle rasterize_parts(std::span<const std::vector<double>> parts, int height, int width) {
  if (parts.size() == 1) return rasterize_part(parts.front(), height, width);
  const size_t half = parts.size() / 2;
  return union_of(rasterize_parts(parts.first(half), height, width),
                  rasterize_parts(parts.subspan(half), height, width));
}

}  // namespace

Rle rasterize(const Polygons& polygons, int height, int width) {
  if (polygons.empty()) return rle_from_toggles({}, height, width);
  return rasterize_parts(polygons, height, width);
}

void require_drawable(const Polygons& polygons, int width) {
  constexpr double kMaxColumns = 1 << 24;
  double columns = 0;
  for (const auto& part : polygons) {
    const auto column = [&](size_t i) {
      return std::clamp<double>(part[i % part.size()], 0, width);
    };
    const double most = static_cast<double>(part.size()) * width;
    if (most * static_cast<double>(polygons.size()) < kMaxColumns) continue;
    for (size_t i = 0; i < part.size(); i += 2) columns += std::abs(column(i + 2) - column(i));
  }
  if (columns <= kMaxColumns) return;
  throw InputError(
      "its outline crosses {:.0f} pixel columns, and the limit is 2^24.\nSimplify it, or give the mask as RLE",
      columns);
}

double area_of(const Polygons& polygons) {
  double area = 0;
  for (const auto& part : polygons) {
    double twice = 0;
    for (size_t i = 0; i < part.size(); i += 2) {
      const size_t next = (i + 2) % part.size();
      twice += part[i] * part[next + 1] - part[next] * part[i + 1];
    }
    area += std::abs(twice) / 2;
  }
  return area;
}

Rect bounds_of(const Polygons& polygons) {
  if (polygons.empty()) return {};
  double left = std::numeric_limits<double>::infinity();
  double top = left;
  double right = -left;
  double bottom = -left;
  for (const auto& part : polygons) {
    for (size_t i = 0; i + 1 < part.size(); i += 2) {
      left = std::min(left, part[i]);
      right = std::max(right, part[i]);
      top = std::min(top, part[i + 1]);
      bottom = std::max(bottom, part[i + 1]);
    }
  }
  return {.x = left, .y = top, .width = right - left, .height = bottom - top};
}

}  // namespace goshawk
