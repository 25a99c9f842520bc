#pragma once

#include "goshawk/modeling/anchor_predictions.h"
#include "goshawk/modeling/box_coder.h"
#include "goshawk/modeling/detection_filter.h"

namespace goshawk {

/// The best pairs of an anchor and a class on each level, decoded, clipped to `sizes` [N, 2] and
/// filtered together.
Detections select_detections(const std::vector<AnchorPredictions>& levels, at::TensorList anchors,
                             const Tensor& sizes, const BoxCoder& coder,
                             const DenseSelectionOptions& options);

}  // namespace goshawk
