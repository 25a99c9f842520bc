#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "goshawk/annotations/class_choice.h"
#include "goshawk/annotations/fingerprint.h"
#include "goshawk/annotations/held_out.h"
#include "goshawk/base/error.h"
#include "goshawk/engine/training/divergence_guard.h"
#include "goshawk/solver/loss_scaler.h"
#include "goshawk/structures/parameters.h"

namespace goshawk {

/// The data that the latest steps of some weights were made on.
struct TrainedOn {
  std::optional<Fingerprint> data;  // unknown in formats 1 and 2
  int64_t since = 0;                // the iteration at which it was last edited
};

/// What a checkpoint holds; docs/outputs.md has the layout. Weights from elsewhere have only
/// `model`, and in `config` the settings that they are known to need.
struct Checkpoint {
  /// Raise it with any change that an older reader would misread, and keep reading the old ones.
  static constexpr int kFormat = 3;

  NamedTensors model;
  NamedTensors optimizer;
  std::vector<Category> classes;
  ClassChoice class_choice;  // what made them from the data's categories
  std::string config;        // resolved YAML
  std::string dtype;         // that it was trained in, if known
  int64_t iteration = 0;
  int64_t batch_size = 0;
  GuardState guard;
  LossScaler scaler;
  TrainedOn trained_on;
  SplitRecord split;
  std::set<std::string> former_folders;  // values of OUTPUT_DIR in the run's earlier configs
  std::set<std::string> user_keys;       // the settings that were not left to a recipe
  std::optional<double> score;           // the validation AP that made it the best
  std::string scored_on;                 // the digest of that validation set
  std::string summary;                   // those scores, for people
};

/// The file is of a format that only a later release reads.
class NewerFormatError : public WeightsError {
 public:
  using WeightsError::WeightsError;
};

/// The name of a tensor that is not finite, if there is one.
std::optional<std::string> first_not_finite(const Checkpoint& checkpoint);

/// Throws DivergenceError, with just the reason, if a tensor is not finite.
void require_finite(const Checkpoint& checkpoint);

/// Writes atomically, with a checksum, and only if `require_finite` passes.
void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

/// The model with its classes and these settings, without the state of training.
Checkpoint for_prediction(const Checkpoint& checkpoint, std::string config);

/// All but the tensors, as bytes for another rank, and back.
std::string pack_metadata(const Checkpoint& checkpoint);
Checkpoint unpack_metadata(const std::string& bytes);

/// All but the tensors, from the header alone. Nothing if the file is no checkpoint of Goshawk's,
/// or its header is damaged.
std::optional<Checkpoint> load_metadata(const std::filesystem::path& path);

/// Reads a checkpoint, or any other file of weights. Throws InputError if it is damaged.
Checkpoint load_checkpoint(const std::filesystem::path& path);

}  // namespace goshawk
