#pragma once

#include <filesystem>
#include <optional>

#include "goshawk/engine/tiles.h"

namespace goshawk {

struct PredictionJob {
  std::string checkpoint;
  std::filesystem::path config_file;  // may be empty
  std::vector<std::string> overrides;
  std::vector<std::filesystem::path> inputs;
  std::filesystem::path output;
  /// Without one, all that the model keeps is written, and what it is sure of is drawn.
  std::optional<double> threshold;
  bool skip_overlays = false;
  TileOptions tiles;
};

/// What predict_net does. What fails is an error only once the rest is written: an InputError, if
/// it is just that files cannot be read.
void run_prediction(const PredictionJob& job);

}  // namespace goshawk
