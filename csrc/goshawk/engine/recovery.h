#pragma once

#include <functional>

#include "goshawk/engine/checkpoint_folder.h"
#include "goshawk/engine/training_state.h"

namespace goshawk {

/// Knows the good states of a run: one in memory, the checkpoints, and the start. Only the leader
/// has them. The other ranks make the same calls, and get the same states and errors.
class Recovery {
 public:
  static constexpr int64_t kSnapshotPeriod = 100;

  /// Keeps pointers to the first three. `start` makes the state before the first update again.
  Recovery(TrainingState& state, const Ranks& ranks, CheckpointFolder& folder,
           std::function<Checkpoint()> start)
      : state_(&state), ranks_(&ranks), folder_(&folder), start_(std::move(start)) {}

  /// Starts to write the state as a numbered checkpoint. This and the next two throw
  /// DivergenceError if it is not finite.
  void save_checkpoint();

  /// The same for model_final, which is written when this returns.
  void save_final();

  /// Copies the state now and then, while the run is healthy. The copy before stays until the new
  /// one is above suspicion.
  void snapshot_if_due();

  /// Takes the run back to its last good state, at a lower rate, and discards the checkpoints after
  /// it. The leader throws DivergenceError, with the diagnosis, if it has done so too often.
  void go_back(const std::string& reason);

 private:
  void keep_on_leader(const std::function<void()>& task) const;
  void go_back_on_leader(const std::string& reason);
  std::shared_ptr<const Checkpoint> checked_copy() const;
  std::shared_ptr<const Checkpoint> last_good() const;

  TrainingState* state_;
  const Ranks* ranks_;
  CheckpointFolder* folder_;
  std::function<Checkpoint()> start_;
  std::shared_ptr<const Checkpoint> latest_;
  std::shared_ptr<const Checkpoint> previous_;
};

}  // namespace goshawk
