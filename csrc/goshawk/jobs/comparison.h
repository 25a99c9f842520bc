#pragma once

#include "goshawk/report/pages/comparison.h"

namespace goshawk {

struct ComparisonJob {
  std::vector<std::string> runs;       // as for --ckpt
  std::vector<std::string> overrides;  // KEY VALUE pairs for all of them
  std::string output;                  // the folder for the page; empty for none
};

/// What compare_runs does. Each run is scored on DATASETS.TEST, which is by default the last run's
/// validation set.
Comparison run_comparison(const ComparisonJob& job);

}  // namespace goshawk
