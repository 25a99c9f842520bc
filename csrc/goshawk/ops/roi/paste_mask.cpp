#include "goshawk/ops/roi/paste_mask.h"

#include <algorithm>
#include <vector>

namespace goshawk::ops {
namespace {

/// The image's pixels that the mask covers along one axis, and the mask cells that each one reads.
/// Cells are counted in the mask with a ring of zeros around it.
struct Stretch {
  int first_pixel = 0;
  std::vector<Tap> taps;

  Stretch(float low, float high, int side, int pixels, Conventions conventions) {
    const int cells = side + 2;
    if (conventions == Conventions::kDetectron2) {
      const float step = static_cast<float>(side) / (high - low);
      cover(whole(low), whole(high) + 1, pixels, cells,
            [&](int pixel) { return step * (static_cast<float>(pixel) + 0.5F - low) + 0.5F; });
      return;
    }
    // The box grows to hold the ring, and is then cut to whole pixels.
    const float middle = (high + low) / 2;
    const float half = (high - low) / 2 * static_cast<float>(static_cast<double>(cells) / side);
    const int start = whole(middle - half);
    const int length = std::max(whole(middle + half) - start + static_cast<int>(kPixel), 1);
    const float step = static_cast<float>(cells) / static_cast<float>(length);
    cover(start, start + length, pixels, cells,
          [&](int pixel) { return step * (static_cast<float>(pixel - start) + 0.5F) - 0.5F; });
  }

  /// Of a mask with no ring that covers all from `low` to `high`, the pixels that read any of the
  /// cells from `first` to `last`.
  Stretch(float low, float high, int side, int pixels, int first, int last) {
    const float step = static_cast<float>(side) / (high - low);
    cover(whole(low + fmaxf(static_cast<float>(first) - 1, 0) / step),
          std::min(whole(low + static_cast<float>(last + 2) / step) + 1, whole(high)), pixels, side,
          [&](int pixel) { return step * (static_cast<float>(pixel) + 0.5F - low) - 0.5F; });
  }

 private:
  static int whole(float edge) {
    constexpr float kFarthest = 1e9;
    return static_cast<int>(fminf(fmaxf(edge, -kFarthest), kFarthest));
  }

  template <class Position>
  void cover(int begin, int end, int pixels, int cells, const Position& position_of) {
    first_pixel = std::max(begin, 0);
    for (int pixel = first_pixel; pixel < std::min(end, pixels); ++pixel)
      taps.push_back(Tap::around(position_of(pixel), cells));
  }
};

/// Keeps the pixels at which `cell(row, column)`, of so many rows, is interpolated to above
/// `level`.
template <class Cell>
Rle paste(const Cell& cell, int rows, float level, const Stretch& across, const Stretch& down,
          int height, int width) {
  std::vector<uint32_t> toggles;
  std::vector<float> column(rows);
  for (uint32_t x = across.first_pixel; const Tap& tap : across.taps) {
    for (int row = 0; row < rows; ++row)
      column[row] = tap.low_weight * cell(row, tap.low) + tap.high_weight * cell(row, tap.high);
    uint32_t index = x++ * height + down.first_pixel;
    bool inside = false;
    for (const Tap& y : down.taps) {
      const bool set = y.low_weight * column[y.low] + y.high_weight * column[y.high] > level;
      if (set != inside) toggles.push_back(index);
      inside = set;
      ++index;
    }
    if (inside) toggles.push_back(index);
  }
  return rle_from_toggles(toggles, height, width);
}

}  // namespace

Rle paste_mask(const float* probabilities, int side, const Box& box, int height, int width,
               Conventions conventions) {
  const auto cell = [&](int row, int column) {
    const bool is_ring = std::min(row, column) < 1 || std::max(row, column) > side;
    return is_ring ? 0 : probabilities[(row - 1) * side + column - 1];
  };
  return paste(cell, side + 2, 0.5F, Stretch(box.x1, box.x2, side, width, conventions),
               Stretch(box.y1, box.y2, side, height, conventions), height, width);
}

Rle paste_image_mask(const float* logits, int side, const Box& window, int height, int width) {
  const auto cell = [&](int row, int column) { return logits[row * side + column]; };
  int top = side;
  int left = side;
  int bottom = 0;
  int right = 0;
  for (int index = 0; index < side * side; ++index) {
    if (logits[index] <= 0) continue;
    top = std::min(top, index / side);
    bottom = index / side;
    left = std::min(left, index % side);
    right = std::max(right, index % side);
  }
  return paste(cell, side, 0, Stretch(window.x1, window.x2, side, width, left, right),
               Stretch(window.y1, window.y2, side, height, top, bottom), height, width);
}

}  // namespace goshawk::ops
