// The COCO API draws each edge as a chain of unit steps on a grid five times finer than the pixels,
// and toggles the mask wherever the chain passes the middle of a pixel column. This finds the same
// places column by column, without walking the chain.

#include "goshawk/annotations/polygon.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "goshawk/base/error.h"

namespace goshawk {
namespace {

constexpr int64_t kFine = 5;
constexpr double kFarthest = 4e8;  // pixels; keeps the arithmetic in range

struct Point {
  int64_t u;  // fine column
  int64_t v;  // fine row
};

int64_t snap(double value) {
  return static_cast<int64_t>(value + 0.5);  // NOLINT(bugprone-incorrect-roundings): COCO's rule
}

int64_t to_fine(double pixels) {
  return std::isnan(pixels) ? 0 : snap(kFine * std::clamp(pixels, -kFarthest, kFarthest));
}

/// The upper of the two fine rows at which the edge steps between the fine columns u and u + 1.
int64_t crossing_row(Point a, Point b, int64_t u) {
  if (std::abs(b.u - a.u) >= std::abs(b.v - a.v)) {
    if (a.u > b.u) std::swap(a, b);
    const double slope = static_cast<double>(b.v - a.v) / static_cast<double>(b.u - a.u);
    const auto row = [&](int64_t column) {
      return snap(static_cast<double>(a.v) + slope * static_cast<double>(column - a.u));
    };
    return std::min(row(u), row(u + 1));
  }
  if (a.v > b.v) std::swap(a, b);
  const double slope = static_cast<double>(b.u - a.u) / static_cast<double>(b.v - a.v);
  int64_t before = 0;  // steps from a
  int64_t after = b.v - a.v;
  while (after - before > 1) {
    const int64_t middle = (before + after) / 2;
    const bool on_left = snap(static_cast<double>(a.u) + slope * static_cast<double>(middle)) <= u;
    (on_left == (a.u <= u) ? before : after) = middle;
  }
  return a.v + before;
}

Rle rasterize_part(const std::vector<double>& part, int height, int width) {
  constexpr int64_t kMiddle = kFine / 2;  // a pixel's middle is between this fine cell and the next
  const auto first_pixel_from = [](int64_t fine, int64_t limit) {
    return std::clamp<int64_t>((fine - kMiddle + kFine - 1) / kFine, 0, limit);
  };
  const size_t points = part.size() / 2;
  const auto point = [&](size_t i) {
    return Point{.u = to_fine(part[2 * (i % points)]), .v = to_fine(part[2 * (i % points) + 1])};
  };
  std::vector<uint32_t> toggles;
  for (size_t i = 0; i < points; ++i) {
    const Point a = point(i);
    const Point b = point(i + 1);
    const int64_t end = first_pixel_from(std::max(a.u, b.u), width);
    for (int64_t x = first_pixel_from(std::min(a.u, b.u), width); x < end; ++x) {
      const int64_t y = first_pixel_from(crossing_row(a, b, kFine * x + kMiddle), height);
      toggles.push_back(static_cast<uint32_t>(x * height + y));
    }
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
