#pragma once

#include <filesystem>
#include <optional>

#include "goshawk/annotations/class_choice.h"
#include "goshawk/structures/parameters.h"

namespace goshawk {

/// What a checkpoint holds; docs/outputs.md has the layout. Weights from elsewhere have only
/// `model`.
struct Checkpoint {
  /// Raise it with any change that an older reader would misread, and keep reading the old ones.
  static constexpr int kFormat = 1;

  NamedTensors model;
  NamedTensors optimizer;
  std::vector<Category> classes;
  ClassChoice class_choice;  // what made them from the data's categories
  std::string config;        // resolved YAML
  int64_t iteration = 0;
  int64_t batch_size = 0;
  std::optional<double> score;  // the validation AP that made it the best
};

/// Writes atomically. Throws DivergenceError, and writes nothing, if a tensor is not finite.
void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

/// Reads a checkpoint, or any other file of weights.
Checkpoint load_checkpoint(const std::filesystem::path& path);

}  // namespace goshawk
