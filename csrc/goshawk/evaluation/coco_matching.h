#pragma once

#include <array>
#include <bitset>
#include <span>

#include "goshawk/annotations/results.h"

namespace goshawk::coco {

constexpr int kThresholds = 10;  // IoU 0.50, 0.55, ..., 0.95

enum Size { kAll, kSmall, kMedium, kLarge, kSizes };

/// How one detection fared, for each size of object and each IoU threshold.
struct Outcome {
  double score = 0;
  int rank = 0;  // among the detections of its image and category
  std::array<std::bitset<kThresholds>, kSizes> matched;
  std::array<std::bitset<kThresholds>, kSizes> ignored;
};

/// The outcomes of one category.
struct Tally {
  std::vector<Outcome> outcomes;
  std::array<int64_t, kSizes> objects{};  // that are there to be found
};

/// Matches the detections of one image and category to its objects, greedily by descending score,
/// and adds the best `limit` of them to `tally`. The image's ignored objects count as crowds.
void match_image(const Image& image, std::span<const Object* const> objects,
                 std::vector<const Result*> detections, Task task, int limit, Tally& tally);

}  // namespace goshawk::coco
