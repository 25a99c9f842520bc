#pragma once

#include <cstdint>

namespace goshawk::coco {

constexpr int kThresholds = 10;  // IoU 0.50, 0.55, ..., 0.95

enum Size { kAll, kSmall, kMedium, kLarge, kSizes };

/// COCO matches once for each size of object and each threshold. A set of these cases has one bit
/// for each, so that one pass matches for all.
using Cases = uint64_t;

constexpr int kCases = kSizes * kThresholds;

constexpr int case_of(int size, int threshold) {
  return size * kThresholds + threshold;
}

/// The cases of the sizes that `area` has. Both ends count, so exactly 32² is small and medium.
constexpr Cases cases_of_area(double area) {
  const auto within = [area](Size size, double least, double most) {
    return area >= least && area <= most ? ((Cases{1} << kThresholds) - 1) << case_of(size, 0) : 0;
  };
  return within(kAll, 0, 1e10) | within(kSmall, 0, 32 * 32) | within(kMedium, 32 * 32, 96 * 96) |
         within(kLarge, 96 * 96, 1e10);
}

/// Rounded as numpy.linspace rounds, since an IoU can equal a threshold.
constexpr double threshold_at(int index) {
  return index == kThresholds - 1 ? 0.95 : index * ((0.95 - 0.5) / (kThresholds - 1)) + 0.5;
}

/// The cases whose threshold `iou` reaches.
constexpr Cases cases_of_iou(double iou) {
  Cases reached = 0;
  for (int t = 0; t < kThresholds; ++t) reached |= iou >= threshold_at(t) ? Cases{1} << t : 0;
  for (int size = 1; size < kSizes; ++size) reached |= reached << kThresholds;
  return reached;
}

}  // namespace goshawk::coco
