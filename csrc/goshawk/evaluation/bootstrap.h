#pragma once

#include <span>
#include <vector>
#include "goshawk/annotations/results.h"
#include "goshawk/evaluation/pixel_scores.h"

namespace goshawk {

// How much a score depends on which images the set happens to have.

/// A score on each of several resamples of a set's images, drawn with replacement. The resamples
/// depend only on the number of images, so two models' scores on one set are paired.
using ResampledScores = std::vector<double>;

/// Resamples of fewer images vary far less than other images would, so there are none.
constexpr size_t kLeastResampledImages = 10;

/// Of the box AP. `limit` is that of the detections of one class in one image.
ResampledScores resample_ap(const Dataset& truth, std::span<const Result> results, int limit);

/// Of the mIoU, given the counts of each image.
ResampledScores resample_miou(std::span<const PixelCounts> images,
                              std::span<const Category> categories);

/// The middle 95%.
struct Interval {
  double low = 0;
  double high = 0;
};

/// `scores` is not empty.
Interval interval_of(ResampledScores scores);

/// Of `after` less `before`.
Interval interval_of_difference(const ResampledScores& before, ResampledScores after);

}  // namespace goshawk
