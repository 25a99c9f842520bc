#pragma once

#include "goshawk/config/options.h"
#include "goshawk/structures/detections.h"

namespace goshawk {

/// Turns `boxes` [N, classes, K, 4] and `scores` [N, classes, K], which leave out the background,
/// into detections: a score floor, NMS within each class, and a limit for each image. Scores that
/// tie with the last place are all kept. Reads one number back to the host.
Detections filter_detections(const Tensor& boxes, const Tensor& scores,
                             const DetectionFilterOptions& options);

}  // namespace goshawk
