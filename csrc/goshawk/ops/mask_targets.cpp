#include "goshawk/ops/mask_targets.h"

#include <ATen/Parallel.h>

#include <algorithm>

#include "goshawk/annotations/polygon.h"
#include "goshawk/ops/geometry.h"

namespace goshawk::ops {
namespace {

/// Target cells per input pixel. A box of no extent is taken to be one pixel.
float zoom(float first, float last, int side) {
  return static_cast<float>(side / static_cast<double>(last > first ? last - first : 1));
}

void draw(const PolygonMask& mask, const Box& box, int side, uint8_t* target) {
  const float zoom_x = zoom(box.x1, box.x2, side);
  const float zoom_y = zoom(box.y1, box.y2, side);
  Polygons moved;
  for (const auto& part : mask) {
    auto& points = moved.emplace_back();
    for (size_t i = 0; i + 1 < part.size(); i += 2) {
      points.insert(points.end(), {(part[i] - box.x1) * zoom_x, (part[i + 1] - box.y1) * zoom_y});
    }
  }
  std::ranges::copy(to_bitmap(rasterize(moved, side, side)), target);
}

/// The pixels of the original image around the middle of each target cell, along one axis.
std::vector<Tap> taps_along(float first, float last, BitmapMask::Placement placement, int pixels,
                            int side) {
  std::vector<Tap> taps(side);
  for (int cell = 0; cell < side; ++cell) {
    const float input = first + (static_cast<float>(cell) + 0.5F) / zoom(first, last, side);
    const float position = (input - placement.shift) / placement.scale - 0.5F;
    const bool inside = position >= -0.5F && position <= static_cast<float>(pixels) - 0.5F;
    if (!inside) continue;
    const float clamped = std::clamp(position, 0.F, static_cast<float>(pixels - 1));
    const int low = static_cast<int>(clamped);
    const float fraction = clamped - static_cast<float>(low);
    taps[cell] = {.low = low,
                  .high = std::min(low + 1, pixels - 1),
                  .low_weight = 1 - fraction,
                  .high_weight = fraction};
  }
  return taps;
}

void draw(const BitmapMask& mask, const Box& box, int side, uint8_t* target) {
  const std::vector<uint32_t> toggles = toggles_of(mask.pixels);
  const auto pixel = [&](int row, int column) {
    const int64_t index = int64_t{column} * mask.pixels.height + row;
    return static_cast<float>((std::ranges::upper_bound(toggles, index) - toggles.begin()) % 2);
  };
  const std::vector<Tap> columns = taps_along(box.x1, box.x2, mask.x, mask.pixels.width, side);
  for (const Tap& y : taps_along(box.y1, box.y2, mask.y, mask.pixels.height, side)) {
    for (const Tap& x : columns) {
      const auto along = [&](int row) {
        return x.low_weight * pixel(row, x.low) + x.high_weight * pixel(row, x.high);
      };
      *target++ = y.low_weight * along(y.low) + y.high_weight * along(y.high) >= 0.5F ? 1 : 0;
    }
  }
}

/// Mirroring a shrunk image puts a box at its border just outside. The original moves it back in.
Box shifted_inside(const Box& box) {
  const float x = std::min(box.x1, 0.F);
  const float y = std::min(box.y1, 0.F);
  return {.x1 = box.x1 - x, .y1 = box.y1 - y, .x2 = box.x2 - x, .y2 = box.y2 - y};
}

/// An object's mask, and the box through which it is seen.
struct View {
  const InstanceMask* mask;
  Box box;
};

Tensor draw_all(const std::vector<View>& views, int side) {
  Tensor targets = at::empty({std::ssize(views), side, side}, at::kByte);
  auto* const first = targets.data_ptr<uint8_t>();
  at::parallel_for(0, std::ssize(views), 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const auto& [mask, box] = views[i];
      uint8_t* const target = first + i * side * side;
      if (const auto* polygons = std::get_if<PolygonMask>(mask)) draw(*polygons, box, side, target);
      if (const auto* bitmap = std::get_if<BitmapMask>(mask)) draw(*bitmap, box, side, target);
    }
  });
  return targets;
}

}  // namespace

MaskTargets mask_targets(const Tensor& boxes, const Tensor& objects,
                         std::span<const std::vector<InstanceMask>> masks, int side) {
  TORCH_CHECK(std::ssize(masks) == boxes.size(0), "mask_targets: the masks of ", masks.size(),
              " images do not fit boxes ", boxes.sizes());
  constexpr int64_t kFields = 5;  // the corners, then the object
  const Tensor packed = at::cat({boxes, objects.unsqueeze(2).to(at::kFloat)}, 2).cpu().contiguous();
  std::vector<View> views;
  std::vector<int64_t> chosen;
  for (int64_t position = 0; position < objects.numel(); ++position) {
    const float* const fields = packed.const_data_ptr<float>() + kFields * position;
    if (fields[4] < 0) continue;
    const InstanceMask& mask = masks[position / objects.size(1)].at(static_cast<size_t>(fields[4]));
    if (std::holds_alternative<std::monostate>(mask)) continue;
    views.push_back({.mask = &mask, .box = shifted_inside(Box::at(fields, 0))});
    chosen.push_back(position);
  }
  return {.chosen = at::tensor(chosen, at::kLong).to(boxes.device()),
          .masks = draw_all(views, side).to(boxes.device()).to(at::kFloat)};
}

}  // namespace goshawk::ops
