#pragma once

#include "goshawk/engine/checkpoint.h"
#include "goshawk/engine/detector.h"
#include "goshawk/solver/optimizer.h"

namespace goshawk {

/// The file that `last_checkpoint` in this OUTPUT_DIR names, if there is a `last_checkpoint`.
std::optional<std::filesystem::path> last_checkpoint_in(const std::filesystem::path& folder);

/// Saves a run's state under OUTPUT_DIR, and restores it. With an empty OUTPUT_DIR it does nothing.
class Checkpointer {
 public:
  /// Keeps pointers to all three.
  Checkpointer(const Config& config, const Detector& detector, const Optimizer& optimizer);

  /// Loads the last checkpoint, and returns its number of updates, or 0 if there is none. Throws
  /// InputError if it belongs to another kind of run.
  int64_t resume();

  void save_periodic(int64_t iteration) const;
  void save_final(int64_t iteration) const;

  /// Saves model_final unless the run resumed from it, as after a stop just before it was written.
  void ensure_final(int64_t iteration) const;

  /// Saves the weights as model_best if no validation of the run has scored as high.
  void save_if_best(int64_t iteration, double score);

 private:
  Checkpoint snapshot(int64_t iteration) const;
  void save_resumable(const std::string& name, int64_t iteration) const;
  void require_same_run(const Checkpoint& checkpoint, const std::filesystem::path& file) const;

  const Config* config_;
  const Detector* detector_;
  const Optimizer* optimizer_;
  std::filesystem::path folder_;
  std::optional<double> best_score_;
};

}  // namespace goshawk
