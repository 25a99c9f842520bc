#pragma once

#include "goshawk/evaluation/coco_scores.h"

namespace goshawk {

/// In 0..1, or -1 where the truth has no object to measure it on.
struct VocScores {
  /// As maskrcnn-benchmark works them out, with each side of a box a pixel longer than it is.
  double mean_ap = -1;
  std::vector<ClassScore> classes;  // in the order of the truth's categories
  /// As VOC's own devkit does.
  double devkit_mean_ap = -1;
  std::vector<ClassScore> devkit_classes;
};

/// Pascal VOC's 11-point AP of 2007 at an IoU of 0.5.
VocScores score_voc(const Dataset& truth, std::span<const Result> results);

}  // namespace goshawk
