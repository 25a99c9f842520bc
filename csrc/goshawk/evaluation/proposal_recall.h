#pragma once

#include "goshawk/evaluation/coco_scores.h"

namespace goshawk {

/// The average recall of each image's best 100 and 1000 boxes, whatever their class, for each size
/// of object. Boxes and objects are paired off by falling IoU. The recall is the share of objects
/// whose pair reaches a threshold, averaged over 0.50, 0.55, ..., 0.95. Crowds are left out.
Scores score_proposals(const Dataset& truth, std::span<const Result> results, int threads);

}  // namespace goshawk
