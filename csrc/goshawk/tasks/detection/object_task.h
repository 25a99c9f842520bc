#pragma once

#include "goshawk/tasks/task.h"

namespace goshawk {

/// What the tasks whose labels are objects have in common.
class ObjectTask : public Task {
 public:
  explicit ObjectTask(Config config) : config_(std::move(config)) {}

  Labels labels() const override { return Labels::kOfObjects; }
  void check_labels(Dataset& dataset) const override;
  void require_fit(const Dataset& dataset, const ClassTable& classes) const override;
  std::vector<std::string> warnings(const Dataset& dataset, Purpose purpose) const override;
  cv::Mat draw_labels(const cv::Mat& pixels, const Image& image,
                      std::span<const Category> categories, cv::Size room) const override;

  int size_divisibility(int of_model) const override;
  TrainingPipeline training_pipeline() const override;
  TestTransforms test_transforms(int size_divisibility) const override;

  Predictions predictions(const ModelOutput& output, int64_t row, const ImageMetadata& metadata,
                          const OutputCategories& categories) const override;
  /// COCO's scores, for each of `eval_types`.
  void score(const DatasetPredictions& found, ValidationRecord& record) const override;
  std::string prediction_summary(int64_t pictures, size_t objects) const override;

 protected:
  const Config& config() const { return config_; }

 private:
  Config config_;
};

}  // namespace goshawk
