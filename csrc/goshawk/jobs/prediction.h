#pragma once

#include <filesystem>
#include <optional>

#include "goshawk/base/stop_request.h"
#include "goshawk/engine/prediction/image_predictor.h"
#include "goshawk/engine/prediction/prediction_inputs.h"
#include "goshawk/engine/prediction/tiles.h"

namespace goshawk {

struct PredictionOptions {
  std::vector<std::filesystem::path> inputs;
  std::filesystem::path output;
  /// Without one, predictions.json has all that the model keeps, and the other files go by the
  /// model's thresholds.
  std::optional<double> threshold;
  bool skip_overlays = false;
  std::vector<std::string> formats;  // of kPredictionFormats
};

/// A model, and how it reads pixels of a high bit depth.
struct FilePredictor {
  const ImagePredictor& predictor;
  std::span<const double> pixel_range;
};

/// What predict_net does. Throws InputError at once if a result would replace an input, or a file
/// of the user's. What fails later is an error only once the rest is written: an InputError, if it
/// is just that files cannot be read. A request to stop ends it likewise, with StopRequested.
void run_prediction(const PredictionOptions& options, const PredictionInputs& inputs,
                    const FilePredictor& model, const StopRequest& stop = {});

}  // namespace goshawk
