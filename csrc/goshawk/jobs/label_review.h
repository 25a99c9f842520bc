#pragma once

#include "goshawk/base/output_folder.h"
#include "goshawk/jobs/trained_model.h"
#include "goshawk/report/dataset_report.h"

namespace goshawk {

/// check_dataset's work with a model: ranks likely label mistakes, and images to label.
class LabelReview {
 public:
  /// Keeps a pointer to `model`. Throws InputError if a file of the user's is in the way, or if
  /// there is no image at `unlabelled`, which may be empty.
  LabelReview(const TrainedModel& model, const fs::path& output,
              std::span<const fs::path> unlabelled);

  /// Writes the pages and tables for the splits that passed, and notes them in the report.
  void run(DatasetReport& report);

 private:
  void rank_mistakes(std::span<const Dataset* const> sets, DatasetReport& report);
  void rank_images(std::span<const Dataset* const> sets, DatasetReport& report);
  Predictions predict(const cv::Mat& pixels) const;

  const TrainedModel* model_;
  OutputFolder folder_;
  std::vector<PredictionInput> unlabelled_;
};

}  // namespace goshawk
