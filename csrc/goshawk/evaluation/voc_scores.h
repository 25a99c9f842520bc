#pragma once

#include "goshawk/evaluation/coco_scores.h"

namespace goshawk {

/// In 0..1, or -1 where the truth has no object to measure it on.
struct VocScores {
  double mean_ap = -1;
  std::vector<ClassScore> classes;  // in the order of the truth's categories
};

/// Pascal VOC's 11-point AP of 2007 at an IoU of 0.5, as maskrcnn-benchmark works it out.
VocScores score_voc(const Dataset& truth, std::span<const Result> results);

}  // namespace goshawk
