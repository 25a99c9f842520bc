#pragma once

#include <array>
#include <span>
#include <vector>

#include "goshawk/evaluation/coco_targets.h"

namespace goshawk::coco {

/// The limits on the detections of an image, below the highest, at which recall is measured too.
constexpr std::array kLowLimits = {1, 10};

/// How the detections of one category fared.
struct Tally {
  std::array<std::vector<double>, kCases> precisions;  // at each true positive, by falling score
  std::array<std::array<int64_t, kCases>, kLowLimits.size()> hits_within{};
};

/// How one detection fared.
struct Outcome {
  int image = 0;
  Cases matched = 0;
  Cases hit = 0;  // matched to a target that counts
};

/// Matches detections to targets, greedily by falling score, a category at a time.
class Matcher {
 public:
  /// Keeps pointers into `parts`. Only the best `limit` detections of a category in an image count.
  Matcher(const Dataset& truth, const Targets& targets, std::span<const Candidates> parts,
          int limit);

  /// Once for each category. Threads may match different ones at once.
  Tally match(int category);
  /// In place of that: the outcome of each detection, by falling score.
  std::vector<Outcome> outcomes(int category);

  size_t detections_of(int category) const { return categories_[category].size(); }

 private:
  struct Entry {
    double score;
    Cases sizes;
    const Overlap* first_overlap;
    uint32_t overlaps;
    int image;
  };

  /// Calls `visit` with each detection that counts and its rank in its image, by falling score.
  template <class Visitor>
  void for_each_detection(int category, Visitor visit);
  Outcome take_targets(std::span<const Overlap> overlaps);

  size_t images_;
  int limit_;
  std::vector<std::vector<Entry>> categories_;
  std::vector<Cases> taken_;  // by target
};

}  // namespace goshawk::coco
