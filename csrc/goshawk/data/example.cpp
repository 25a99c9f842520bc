#include "goshawk/data/example.h"

#include <algorithm>

#include "goshawk/data/decode.h"
#include "goshawk/data/resize.h"
#include "goshawk/ops/geometry.h"

namespace goshawk {
namespace {

using ops::kPixel;
using Placement = BitmapMask::Placement;

/// Takes `length` pixels from `first` on to `to` pixels.
Placement placement_of(int first, int length, int to, bool mirrored) {
  const auto scale = static_cast<float>(static_cast<double>(to) / length);
  const float skipped = scale * static_cast<float>(first);
  if (!mirrored) return {.scale = scale, .shift = -skipped};
  return {.scale = -scale, .shift = static_cast<float>(to) - kPixel + skipped};
}

float placed(double coordinate, const Placement& placement) {
  return placement.scale * static_cast<float>(coordinate) + placement.shift;
}

cv::Rect window_of(const Image& image, cv::Rect crop) {
  return crop.empty() ? cv::Rect(0, 0, image.width, image.height) : crop;
}

Corners clipped_corners(const Rect& box, cv::Rect window) {
  const auto span = [](double start, double length, int low, int size) {
    const auto first = static_cast<float>(start);
    const float last = first + std::max(static_cast<float>(length) - kPixel, 0.F);
    const auto near = static_cast<float>(low);
    const float far = static_cast<float>(low + size) - kPixel;
    return std::pair(std::clamp(first, near, far), std::clamp(last, near, far));
  };
  const auto [left, right] = span(box.x, box.width, window.x, window.width);
  const auto [top, bottom] = span(box.y, box.height, window.y, window.height);
  return {left, top, right, bottom};
}

bool has_extent(const Corners& corners) {
  return corners[2] > corners[0] && corners[3] > corners[1];
}

/// Takes the image's own pixels to those of a view.
struct Projection {
  Projection(const Image& image, const View& view)
      : window(window_of(image, view.crop)),
        x(placement_of(window.x, window.width, view.size.width, view.mirrored)),
        y(placement_of(window.y, window.height, view.size.height, false)) {}

  Corners operator()(const Rect& box) const {
    auto [left, top, right, bottom] = clipped_corners(box, window);
    if (x.scale < 0) std::swap(left, right);
    return {placed(left, x), placed(top, y), placed(right, x), placed(bottom, y)};
  }

  cv::Rect window;
  Placement x;
  Placement y;
};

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

bool is_trainable(const Object& object, const Image& image, cv::Rect crop) {
  return !object.crowd && !object.difficult &&
         has_extent(clipped_corners(object.box, window_of(image, crop)));
}

cv::Mat pixels_in_view(const cv::Mat& pixels, const View& view) {
  return resize_image(view.crop.empty() ? pixels : pixels(view.crop), view.size, view.mirrored);
}

cv::Mat reduced_pixels_in_view(const Image& image, std::span<const double> deep_range,
                               const View& view) {
  constexpr double kMargin =
      2;  // so that the resize's filter, and not the decoder's, sets the look
  const cv::Rect2d window = window_of(image, view.crop);
  const auto [pixels, scale, origin] = decode_reduced(
      image, deep_range,
      kMargin * std::max(view.size.width / window.width, view.size.height / window.height));
  if (scale == 1) return pixels_in_view(pixels, view);
  return resize_window(pixels, {origin + scale * window.tl(), window.size() * scale}, view.size,
                       view.mirrored);
}

std::vector<Corners> ignored_in_view(const Image& image, const View& view) {
  const Projection project(image, view);
  std::vector<Corners> boxes;
  for (const Object& object : image.ignored) {
    if (const Corners corners = project(object.box); has_extent(corners)) boxes.push_back(corners);
  }
  return boxes;
}

std::vector<Instance> instances_in_view(const Image& image, const View& view,
                                        std::span<const int> label_of, bool with_masks) {
  const Projection project(image, view);
  std::vector<Instance> instances;
  for (const Object& object : image.objects) {
    if (!is_trainable(object, image, view.crop)) continue;
    instances.push_back({.corners = project(object.box),
                         .label = label_of[object.category],
                         .mask = with_masks ? place_mask(object.segmentation, project.x, project.y)
                                            : InstanceMask()});
  }
  return instances;
}

}  // namespace goshawk
