#pragma once

#include <string>
#include <vector>

#include "goshawk/evaluation/voc_scores.h"

namespace goshawk {

struct NamedValue {
  std::string name;
  double value = 0;
};

/// What one update measured.
struct UpdateRecord {
  int64_t iteration = 0;           // counted from 1
  std::vector<NamedValue> losses;  // first "loss", their sum
  double rate = 0;
  double seconds = 0;
  double data_seconds = 0;  // the part of `seconds` spent waiting for the batch
};

/// The scores on one data set.
struct ValidationRecord {
  std::string dataset;
  std::vector<CocoScores> scores;
  std::optional<VocScores> voc;  // for a Pascal VOC data set
  int64_t unreadable_images = 0;
};

}  // namespace goshawk
