#pragma once

#include <filesystem>
#include <optional>

#include "goshawk/annotations/class_choice.h"
#include "goshawk/base/error.h"
#include "goshawk/engine/divergence_guard.h"
#include "goshawk/solver/loss_scaler.h"
#include "goshawk/structures/parameters.h"

namespace goshawk {

/// What a checkpoint holds; docs/outputs.md has the layout. Weights from elsewhere have only
/// `model`, and in `config` the settings that they are known to need.
struct Checkpoint {
  /// Raise it with any change that an older reader would misread, and keep reading the old ones.
  static constexpr int kFormat = 2;

  NamedTensors model;
  NamedTensors optimizer;
  std::vector<Category> classes;
  ClassChoice class_choice;  // what made them from the data's categories
  std::string config;        // resolved YAML
  int64_t iteration = 0;
  int64_t batch_size = 0;
  GuardState guard;
  LossScaler scaler;
  std::optional<double> score;  // the validation AP that made it the best
};

/// The file is of a format that only a later release reads.
class NewerFormatError : public InputError {
 public:
  using InputError::InputError;
};

/// Throws DivergenceError, with just the reason, if a tensor is not finite.
void require_finite(const Checkpoint& checkpoint);

/// Writes atomically, with a checksum, and only if `require_finite` passes.
void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

/// The model with its classes and these settings, without the state of training.
Checkpoint for_prediction(const Checkpoint& checkpoint, std::string config);

/// All but the tensors, as bytes for another rank, and back.
std::string pack_metadata(const Checkpoint& checkpoint);
Checkpoint unpack_metadata(const std::string& bytes);

/// Reads a checkpoint, or any other file of weights. Throws InputError if it is damaged.
Checkpoint load_checkpoint(const std::filesystem::path& path);

}  // namespace goshawk
