#pragma once

#include <map>

#include "goshawk/annotations/results.h"

namespace goshawk {

/// The precision and recall of the detections that score `threshold` or more.
struct OperatingPoint {
  double threshold = 1;
  double precision = 0;
  double recall = 0;

  double f1() const { return recall > 0 ? 2 * precision * recall / (precision + recall) : 0; }
};

struct PrecisionCurve {
  int64_t objects = 0;
  std::vector<OperatingPoint> points;  // a few hundred at most, by falling threshold
  OperatingPoint best;                 // by F1
};

struct ImageErrors {
  int image = 0;
  int missed = 0;
  int spurious = 0;
  int confused = 0;  // found, but as another class

  int total() const { return missed + spurious + confused; }
};

/// Where boxes go wrong, at an IoU of one half. Crowds, difficult and ignored objects, and the
/// detections on them, count neither way.
struct Diagnosis {
  static constexpr int kNothing = -1;
  static constexpr int kLeastObjects = 20;

  /// The best threshold of a category that has that many objects, and otherwise the common one.
  /// Nothing if no object was found.
  std::optional<double> threshold_of(std::optional<int> category) const;

  PrecisionCurve overall;
  std::vector<PrecisionCurve> classes;  // by category

  /// These two are at the best threshold of `overall`. Counts by labelled and detected category.
  std::map<std::pair<int, int>, int64_t> confusion;
  std::vector<ImageErrors> faulty_images;  // the worst first
};

/// `results` are by image, best first.
Diagnosis diagnose(const Dataset& truth, std::span<const Result> results);

}  // namespace goshawk
