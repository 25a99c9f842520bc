#pragma once

#include <mutex>

#include "goshawk/engine/prediction/image_predictor.h"
#include "goshawk/jobs/export.h"
#include "goshawk/jobs/prediction.h"
#include "goshawk/report/records.h"

namespace goshawk {

struct ModelSource {
  std::string weights;                // as for --ckpt
  std::filesystem::path config_file;  // may be empty
  std::vector<std::string> overrides;
  std::string device;  // empty to leave it to those
  TileOptions tiles;
};

/// A model that predicts, is scored and is exported. It keeps its weights, so that all three are of
/// the same ones, whatever becomes of the file. Any thread may call it.
class TrainedModel {
 public:
  explicit TrainedModel(ModelSource source);

  const Config& config() const { return config_; }
  const ImagePredictor& predictor() const { return predictor_; }
  const ClassChoice& class_choice() const { return weights_.content.class_choice; }
  const std::filesystem::path& file() const { return weights_.file; }

  /// Calls take turns. They do not depend on the calling thread's state in LibTorch, such as
  /// autocast.
  std::vector<Predictions> predict(std::span<const cv::Mat> images) const;

  /// What predict_net does.
  void predict_files(const PredictionOptions& options, const StopRequest& stop) const;

  /// What test_net does. Data sets are read as in the run that trained the weights, whose own
  /// validation set is scored unless `overrides` name another. Files are written only if they name
  /// an OUTPUT_DIR.
  std::vector<ValidationRecord> evaluate(std::span<const std::string> overrides) const;

  void export_as(const ExportJob& job) const;

 private:
  std::vector<std::string> overrides_with_device() const;

  ModelSource source_;
  SavedCheckpoint weights_;
  Config config_;
  ImagePredictor predictor_;
  mutable std::mutex predicting_;
};

}  // namespace goshawk
