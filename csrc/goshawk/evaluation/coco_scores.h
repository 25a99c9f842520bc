#pragma once

#include <array>
#include <span>

#include "goshawk/annotations/results.h"

namespace goshawk {

struct ClassScore {
  std::string name;
  double ap = -1;
};

/// COCO's limit on the detections that are scored.
constexpr int standard_limit(Task task) {
  return task == Task::kKeypoints ? 20 : 100;
}

/// COCO's figures, in 0..1. A figure is -1 where the truth has no object to measure it on.
struct CocoScores {
  Task task = Task::kBoxes;
  int limit = standard_limit(Task::kBoxes);  // of the detections of one class in one image
  std::vector<double> stats;                 // in pycocotools' order
  std::vector<ClassScore> classes;  // in the order of the truth's categories; none for proposals

  /// Of the `stats`: AP, AP50, and so on. AR100 takes the limit's number.
  std::vector<std::string> names() const;

  /// For proposals, the recall of 100.
  double ap() const { return stats[0]; }
};

/// Scores detections as pycocotools does with maxDets of 1, 10 and `limit`, which is the standard
/// one if not given, once they are written for that task. The number of threads changes no bit of
/// the scores.
CocoScores score_coco(const Dataset& truth, std::span<const Result> results, Task task,
                      std::optional<int> limit = {}, int threads = usable_cores());

/// The same for a results file. Each mask is measured as it is read, and none is kept.
CocoScores score_coco_file(const Dataset& truth, const std::filesystem::path& results, Task task,
                           std::optional<int> limit = {}, int threads = usable_cores());

}  // namespace goshawk
