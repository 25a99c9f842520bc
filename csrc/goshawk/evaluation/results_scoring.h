#pragma once

#include "goshawk/evaluation/error_split.h"
#include "goshawk/evaluation/scores.h"

namespace goshawk {

/// What eval_coco scores.
struct ScoringJob {
  std::filesystem::path truth;
  std::filesystem::path results;
  std::string task = "bbox";  // or "segm" or "keypoints"
  bool repair = false;        // the annotations first, as validation does
  std::optional<int> limit;   // of the detections of one class in one image
  std::vector<double> sigmas;
  int threads = usable_cores();
};

/// Throws DataError if either file is at fault.
Scores score_results_file(const ScoringJob& job);

/// Of the boxes in the same files.
ErrorSplit split_errors_in_file(const ScoringJob& job);

}  // namespace goshawk
