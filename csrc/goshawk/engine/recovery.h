#pragma once

#include <functional>

#include "goshawk/engine/checkpoint_folder.h"
#include "goshawk/engine/training_state.h"

namespace goshawk {

/// Knows the good states of a run: one in memory, the checkpoints, and the start.
class Recovery {
 public:
  static constexpr int64_t kSnapshotPeriod = 100;

  /// Keeps pointers to the first two. `start` makes the state before the first update again.
  Recovery(TrainingState& state, CheckpointFolder& folder, std::function<Checkpoint()> start)
      : state_(&state), folder_(&folder), start_(std::move(start)) {}

  /// Starts to write the state as a numbered checkpoint. This and the next throw DivergenceError if
  /// it is not finite.
  void save_checkpoint();

  /// Copies the state now and then, while the run is healthy. The copy before stays until the new
  /// one is above suspicion.
  void snapshot_if_due();

  /// Takes the run back to its last good state, at a lower rate, and discards the checkpoints after
  /// it. Throws DivergenceError, with the diagnosis, if it has done so too often.
  void go_back(const std::string& reason);

 private:
  std::shared_ptr<const Checkpoint> checked_copy() const;
  std::shared_ptr<const Checkpoint> last_good() const;

  TrainingState* state_;
  CheckpointFolder* folder_;
  std::function<Checkpoint()> start_;
  std::shared_ptr<const Checkpoint> latest_;
  std::shared_ptr<const Checkpoint> previous_;
};

}  // namespace goshawk
