#include "goshawk/annotations/formats/shape.h"

#include <cmath>
#include <numbers>

namespace goshawk {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

/// With y down, a positive angle is clockwise.
void rotate(std::vector<double>& points, double degrees, double pivot_x, double pivot_y) {
  const double cosine = std::cos(degrees * kDegree);
  const double sine = std::sin(degrees * kDegree);
  for (size_t i = 0; i < points.size(); i += 2) {
    const double x = points[i] - pivot_x;
    const double y = points[i + 1] - pivot_y;
    points[i] = pivot_x + x * cosine - y * sine;
    points[i + 1] = pivot_y + x * sine + y * cosine;
  }
}

}  // namespace

void Shape::set_box_around(std::vector<double> points) {
  box = points.empty() ? Rect() : bounds_of(Polygons{std::move(points)});
}

void Shape::set_box(const Rect& upright, double degrees, double pivot_x, double pivot_y) {
  const double right = upright.x + upright.width;
  const double bottom = upright.y + upright.height;
  std::vector corners = {upright.x, upright.y, right, upright.y, right, bottom, upright.x, bottom};
  rotated = std::fmod(degrees, 360) != 0;
  if (rotated) rotate(corners, degrees, pivot_x, pivot_y);
  set_box_around(std::move(corners));
}

void Shape::set_polygon(std::vector<double> points) {
  if (points.size() < 6) {
    unused = "a polygon of fewer than three points";
    return;
  }
  box = bounds_of(segmentation.emplace<Polygons>(1, std::move(points)));
}

void Shape::set_ellipse(double x, double y, double radius_x, double radius_y, double degrees) {
  constexpr int kCorners = 72;  // the polygon has all but 0.13% of the area
  std::vector<double> points;
  for (int corner = 0; corner < kCorners; ++corner) {
    const double angle = 2 * std::numbers::pi * corner / kCorners;
    points.insert(points.end(), {x + radius_x * std::cos(angle), y + radius_y * std::sin(angle)});
  }
  rotate(points, degrees, x, y);
  set_polygon(std::move(points));
  const double cosine = std::cos(degrees * kDegree);
  const double sine = std::sin(degrees * kDegree);
  const double across = std::hypot(radius_x * cosine, radius_y * sine);
  const double down = std::hypot(radius_x * sine, radius_y * cosine);
  box = {.x = x - across, .y = y - down, .width = 2 * across, .height = 2 * down};
}

void Shape::set_mask(Rle mask) {
  box = bounds_of(mask);
  segmentation = std::move(mask);
}

}  // namespace goshawk
