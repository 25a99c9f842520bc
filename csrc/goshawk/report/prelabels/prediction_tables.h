#pragma once

#include "goshawk/report/predictions_file.h"
#include "goshawk/report/prelabels/csv.h"

namespace goshawk {

/// detections.csv and counts.csv; docs/predicting.md has their columns.
class PredictionTables {
 public:
  struct Columns {
    bool page = false;
    bool frame = false;
    bool area = false;  // of a mask
  };

  PredictionTables(std::vector<Category> classes, const Columns& columns);

  void add(const PredictionsFile::Picture& picture, std::span<const Result> results);

  const Csv& detections() const { return detections_; }
  const Csv& counts() const { return counts_; }

 private:
  Csv& start_row(Csv& table, const PredictionsFile::Picture& picture) const;

  std::vector<Category> classes_;
  Columns columns_;
  Csv detections_;
  Csv counts_;
};

}  // namespace goshawk
