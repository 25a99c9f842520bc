#include "goshawk/data/example.h"

#include <opencv2/core.hpp>

#include <algorithm>

#include "goshawk/data/decode.h"
#include "goshawk/data/resize.h"
#include "goshawk/ops/geometry.h"

namespace goshawk {
namespace {

using ops::kPixel;
using Placement = BitmapMask::Placement;

Placement placement_of(int from, int to, bool mirrored) {
  const auto scale = static_cast<float>(static_cast<double>(to) / from);
  if (!mirrored) return {.scale = scale};
  return {.scale = -scale, .shift = static_cast<float>(to) - kPixel};
}

float placed(double coordinate, const Placement& placement) {
  return placement.scale * static_cast<float>(coordinate) + placement.shift;
}

/// The first and last pixel of a box along one axis, inside the image.
std::pair<float, float> clipped_span(double start, double length, int size) {
  const auto first = static_cast<float>(start);
  const float last = first + std::max(static_cast<float>(length) - kPixel, 0.F);
  const float edge = static_cast<float>(size) - kPixel;
  return {std::clamp(first, 0.F, edge), std::clamp(last, 0.F, edge)};
}

InstanceMask place_mask(const Segmentation& segmentation, const Placement& x, const Placement& y) {
  if (const auto* pixels = std::get_if<Rle>(&segmentation))
    return BitmapMask{.pixels = *pixels, .x = x, .y = y};
  const auto* polygons = std::get_if<Polygons>(&segmentation);
  if (polygons == nullptr) return {};
  PolygonMask mask;
  for (const auto& part : *polygons) {
    auto& points = mask.emplace_back();
    for (const double coordinate : part)
      points.push_back(placed(coordinate, points.size() % 2 == 0 ? x : y));
  }
  return mask;
}

}  // namespace

bool is_trainable(const Object& object, const Image& image) {
  const auto [left, right] = clipped_span(object.box.x, object.box.width, image.width);
  const auto [top, bottom] = clipped_span(object.box.y, object.box.height, image.height);
  return !object.crowd && right > left && bottom > top;
}

cv::Mat pixels_in_view(const Image& image, const View& view) {
  cv::Mat pixels = resize_image(decode_image(image), view.size);
  if (view.mirrored) cv::flip(pixels, pixels, 1);
  return pixels;
}

std::vector<Instance> instances_in_view(const Image& image, const View& view,
                                        std::span<const int> label_of, bool with_masks) {
  const Placement x = placement_of(image.width, view.size.width, view.mirrored);
  const Placement y = placement_of(image.height, view.size.height, false);
  std::vector<Instance> instances;
  for (const Object& object : image.objects) {
    if (!is_trainable(object, image)) continue;
    auto [left, right] = clipped_span(object.box.x, object.box.width, image.width);
    const auto [top, bottom] = clipped_span(object.box.y, object.box.height, image.height);
    if (view.mirrored) std::swap(left, right);
    instances.push_back(
        {.corners = {placed(left, x), placed(top, y), placed(right, x), placed(bottom, y)},
         .label = label_of[object.category],
         .mask = with_masks ? place_mask(object.segmentation, x, y) : InstanceMask()});
  }
  return instances;
}

}  // namespace goshawk
