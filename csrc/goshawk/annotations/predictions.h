#pragma once

#include "goshawk/annotations/results.h"

namespace goshawk {

/// The threshold of a class that has none of its own.
constexpr double kUsualThreshold = 0.5;

/// All the pixels of one class in a label map.
struct Region {
  int image = 0;     // index into Dataset::images
  int category = 0;  // index into Dataset::categories
  double score = 1;  // the mean probability of the class there
  Rle mask;
};

/// What a model has found in one image or more, in their own pixels and categories.
struct Predictions {
  std::vector<Result> objects;
  std::vector<Region> regions;

  bool empty() const { return objects.empty() && regions.empty(); }

  /// Adds those of one more image.
  void add(Predictions more, int image);

  /// By image, and then best first.
  void sort();

  /// Those of one image, once they are sorted.
  std::span<const Region> regions_of(int image) const;
  Predictions of_image(int image) const;

  /// Leaves out the objects that score less. Every pixel keeps its class.
  Predictions from_score(double least) &&;
  /// The same with the threshold of each object's class, unless `least` is given.
  Predictions from_thresholds(std::span<const Category> classes,
                              std::optional<double> least = {}) &&;

  /// All as COCO's results, where a region has a mask and no box.
  std::vector<Result> as_results() &&;
};

}  // namespace goshawk
