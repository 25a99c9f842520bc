#pragma once

#include <array>
#include <span>
#include <string_view>

#include "goshawk/annotations/results.h"

namespace goshawk {

/// COCO's figures, in 0..1. A figure is -1 where the truth has no object to measure it on.
struct CocoScores {
  /// In the order of pycocotools' `stats`.
  static constexpr std::array<std::string_view, 12> kNames = {
      "AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR100", "ARs", "ARm", "ARl"};

  struct ClassScore {
    std::string name;
    double ap = -1;
  };

  Task task = Task::kBoxes;
  std::array<double, 12> stats{};
  std::vector<ClassScore> classes;  // in the order of the truth's categories

  double ap() const { return stats[0]; }
};

/// Scores detections as pycocotools does with its default settings.
CocoScores score_coco(const Dataset& truth, std::span<const Result> results, Task task);

}  // namespace goshawk
