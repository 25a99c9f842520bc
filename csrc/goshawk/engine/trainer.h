#pragma once

#include "goshawk/data/training_batches.h"
#include "goshawk/engine/checkpointer.h"
#include "goshawk/engine/validator.h"
#include "goshawk/report/metrics_file.h"

namespace goshawk {

struct TrainerOptions {
  ScheduleOptions schedule;
  int workers = 0;
  int checkpoint_period = 1;
  int validation_period = 1;
  bool validate_at_end = true;
};

/// The training loop. It knows no detector: a batch goes in, and named losses come out.
class Trainer {
 public:
  /// What the loop drives. The trainer owns none of it.
  struct Parts {
    const Detector& detector;
    Optimizer& optimizer;
    Collective& ranks;
    const TrainingBatches& batches;
    Checkpointer& checkpointer;
    const Validator& validator;
    MetricsFile* metrics;  // null when the run writes no files
  };

  Trainer(const Parts& parts, TrainerOptions options)
      : parts_(parts), options_(std::move(options)) {}

  /// Trains on from `done` updates to the end of the schedule. Throws DivergenceError at a loss
  /// that is not finite.
  void run(int64_t done);

 private:
  void train(int64_t done);
  bool validates_after(int64_t iteration) const;
  bool was_validated(int64_t iteration) const;
  void validate(int64_t iteration);
  void require_finite(const UpdateRecord& update) const;

  Parts parts_;
  TrainerOptions options_;
};

}  // namespace goshawk
