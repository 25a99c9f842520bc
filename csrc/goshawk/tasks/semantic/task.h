#pragma once

#include "goshawk/tasks/task.h"

namespace goshawk {

/// Semantic segmentation: a class for each pixel.
class SemanticTask final : public Task {
 public:
  explicit SemanticTask(Config config) : config_(std::move(config)) {}

  Labels labels() const override { return Labels::kOfPixels; }
  std::vector<Category> stated_classes() const override;
  PublicClasses public_classes(int labels, std::optional<int> keypoints) const override;
  std::vector<std::string> warnings(const Dataset& dataset, Purpose purpose) const override;
  /// Label images of 255 and one other value are binary masks, in which 255 is a class.
  bool adapt_to_data(std::span<const Dataset> training, DatasetOptions& options) const override;
  /// The values of label images mean what they did in training.
  void adapt_to_weights(const std::string& trained_with, DatasetOptions& options) const override;
  cv::Mat draw_labels(const cv::Mat& pixels, const Image& image,
                      std::span<const Category> categories, cv::Size room) const override;

  /// Training's crops all have one size, and in testing the model pads each image itself.
  int size_divisibility(int /*of_model*/) const override { return 1; }
  TrainingPipeline training_pipeline() const override;
  TestTransforms test_transforms(int /*size_divisibility*/) const override {
    return TestTransforms::none(config_.input);
  }

  Predictions predictions(const ModelOutput& output, int64_t row, const ImageMetadata& metadata,
                          const OutputCategories& categories) const override;
  std::vector<EvalType> eval_types() const override { return {EvalType::kSemantic}; }
  /// Reads every label image again, to count the pixels.
  void score(const DatasetPredictions& found, ValidationRecord& record) const override;
  Html report_section(const ValidationRecord& record) const override;

  void require_tiles_allowed() const override;
  LabelImage label_image() const override;
  std::string prediction_summary(int64_t pictures, size_t objects) const override;

 private:
  Config config_;
};

}  // namespace goshawk
