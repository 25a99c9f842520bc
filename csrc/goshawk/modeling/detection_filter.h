#pragma once

#include "goshawk/config/options.h"
#include "goshawk/structures/detections.h"

namespace goshawk {

/// Turns `boxes` [N, ..., K, 4], with `scores` and `labels` [N, ..., K], into detections: a score
/// floor, NMS within each label of each row of K, and a limit for each image. Scores that tie with
/// the last place are all kept. Reads one number back to the host.
Detections filter_detections(const Tensor& boxes, const Tensor& scores, const Tensor& labels,
                             const DetectionFilterOptions& options);

}  // namespace goshawk
