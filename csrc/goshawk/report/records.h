#pragma once

#include <opencv2/core/mat.hpp>
#include <string>
#include <vector>

#include "goshawk/evaluation/bootstrap.h"
#include "goshawk/evaluation/diagnosis.h"
#include "goshawk/evaluation/error_split.h"
#include "goshawk/evaluation/pixel_scores.h"
#include "goshawk/evaluation/voc_scores.h"

namespace goshawk {

struct NamedValue {
  std::string name;
  double value = 0;
};

/// What one training step measured.
struct StepRecord {
  int64_t iteration = 0;           // counted from 1
  std::vector<NamedValue> losses;  // first "loss", their sum
  double learning_rate = 0;
  double next_learning_rate = 0;
  double seconds = 0;
  double data_seconds = 0;  // the part of `seconds` spent waiting for the batch
  double gradient_norm = 0;
  double loss_scale = 0;  // 0 if there is none
  int64_t skipped = 0;    // steps so far
  int rollbacks = 0;      // so far
};

/// An image that the model does badly on, drawn twice.
struct WorstImage {
  std::string file;
  std::string errors;  // in words
  cv::Mat labelled;
  cv::Mat detected;
};

/// The scores on one data set.
struct ValidationRecord {
  std::string dataset;
  std::string fingerprint;  // its digest, in a run with a folder
  bool is_repeat = false;   // the run has recorded these scores before
  std::vector<Scores> scores;
  std::optional<VocScores> voc;  // for a Pascal VOC data set
  int64_t unreadable_images = 0;
  std::vector<NamedValue> losses;    // as in an StepRecord, if they were measured
  Diagnosis diagnosis;               // of objects
  PixelCounts pixel_counts;          // of label maps
  std::optional<ErrorSplit> errors;  // of boxes
  ResampledScores resampled;         // of the first headline score; empty if it has no interval
  /// The model's classes, with the thresholds that suit this set.
  std::vector<Category> classes;
  std::vector<WorstImage> worst_images;
};

}  // namespace goshawk
