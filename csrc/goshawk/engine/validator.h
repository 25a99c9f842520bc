#pragma once

#include "goshawk/engine/inference.h"
#include "goshawk/report/records.h"

namespace goshawk {

/// Scores a detector on the validation sets, and writes OUTPUT_DIR/inference/<data set>/.
class Validator {
 public:
  /// Keeps a pointer to `detector`.
  Validator(const Config& config, const Detector& detector, std::vector<Dataset> datasets);

  const std::vector<Dataset>& datasets() const { return datasets_; }

  /// A record for each set. Logs the scores too.
  std::vector<ValidationRecord> run() const;

 private:
  ValidationRecord validate(const Dataset& dataset) const;
  void write_pictures(const Dataset& dataset, const Inference& inference,
                      const std::filesystem::path& folder) const;

  const Detector* detector_;
  std::vector<Dataset> datasets_;
  std::vector<Task> tasks_;
  InferenceOptions inference_;
  std::filesystem::path output_dir_;
  int pictures_;
  int detections_;  // the model's limit for an image
};

}  // namespace goshawk
