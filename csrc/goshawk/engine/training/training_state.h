#pragma once

#include "goshawk/distributed/collectives/ranks.h"
#include "goshawk/engine/checkpoints/checkpoint.h"
#include "goshawk/engine/network.h"
#include "goshawk/ops/runtime/downloader.h"
#include "goshawk/solver/optimizer.h"
#include "goshawk/solver/weight_average.h"

namespace goshawk {

/// All that training changes. With the config and the data, it decides the rest of a run.
struct TrainingState {
  /// Keeps a reference to the network. `config_yaml` goes into its checkpoints.
  TrainingState(const Network& trained, const SolverOptions& solver, std::string precision,
                std::string config_yaml);

  /// The state's own tensors. Its model has the averaged weights, if there is an average.
  Checkpoint handles() const;
  /// A copy of that in the host's memory.
  Checkpoint snapshot() const;
  /// The same, whose tensors may be read only after `downloader.wait()`.
  Checkpoint start_snapshot() const;
  /// Takes the tensors and the iteration of a checkpoint that fits. The guard is left as it is.
  void restore(const Checkpoint& checkpoint);

  /// Counts a step on `data`.
  void count_step();

  /// False if the data has been edited since the last step.
  bool has_seen_data() const { return !is_edited_since(trained_on); }
  bool is_edited_since(const TrainedOn& earlier) const {
    return earlier.data && data && earlier.data->digest != data->digest;
  }

  /// Gives every rank rank 0's state.
  void broadcast(const Ranks& ranks);

  const Network& network;
  SolverOptions options;
  std::string config;
  std::string dtype;
  ops::Downloader downloader;
  std::unique_ptr<Optimizer> optimizer;
  WeightAverage average;
  DivergenceGuard guard;
  LossScaler scaler;
  int64_t iteration = 0;  // steps made, skipped ones included
  /// Only rank 0 with a folder has these two. They differ until the first step after an edit.
  std::optional<Fingerprint> data;
  TrainedOn trained_on;
  SplitRecord split;
  std::set<std::string> former_folders;
  std::set<std::string> user_keys;
};

}  // namespace goshawk
