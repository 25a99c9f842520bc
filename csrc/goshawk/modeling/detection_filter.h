#pragma once

#include "goshawk/structures/detections.h"

namespace goshawk {

struct DetectionFilterOptions {
  double score_threshold{};
  double nms_threshold{};
  int per_image{};
  double voting{};  // the variance of the votes' weights; 0 is no voting
};

/// Scored boxes before NMS. Only those of one row of K compete.
struct Candidates {
  Tensor boxes;   // [N, ..., K, 4]
  Tensor scores;  // [N, ..., K]
  Tensor labels;  // likewise
};

/// A score floor, NMS within each label of each row, and a limit for each image. Scores that tie
/// with the last place are all kept. The candidates may then vote on the boxes. Reads one number
/// back to the host.
Detections filter_detections(const Candidates& candidates, const DetectionFilterOptions& options);

/// [N, K] indices that put the kept ones first, by their labels.
Tensor order_by_label(const Tensor& labels, const Tensor& kept);

}  // namespace goshawk
