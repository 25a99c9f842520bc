#pragma once

#include "goshawk/base/stopwatch.h"
#include "goshawk/data/training_batches.h"
#include "goshawk/engine/recovery.h"
#include "goshawk/engine/validator.h"
#include "goshawk/report/metrics_file.h"
#include "goshawk/report/training_meter.h"

namespace goshawk {

struct TrainerOptions {
  ScheduleOptions schedule;
  int micro_batches = 1;
  int workers = 0;
  int checkpoint_period = 1;
  int validation_period = 1;
  int patience = 0;
  bool validate_at_end = true;
};

/// The training loop. It knows no detector: a batch goes in, and named losses come out.
class Trainer {
 public:
  /// What the loop drives. The trainer owns none of it.
  struct Parts {
    TrainingState& state;
    Collective& ranks;
    const TrainingBatches& batches;
    CheckpointFolder& checkpoints;
    Recovery& recovery;
    const Validator& validator;
    MetricsFile& metrics;
  };

  Trainer(const Parts& parts, TrainerOptions options)
      : parts_(parts), options_(std::move(options)) {}

  /// Trains to the end of the schedule. Throws DivergenceError if the run is past recovery, and
  /// StopRequested, after saving it, if a signal asks for that.
  void run();

 private:
  void train();
  void train_while_healthy();
  void update(Batch batch, const Stopwatch& watch);
  bool passes_further_batches() const;
  void finish();
  [[noreturn]] void save_and_stop(const std::string& signal);

  double rate() const;
  bool has_stalled() const;
  bool is_finished() const;
  void validate_if_due();
  void validate(Validator::Files files);

  Parts parts_;
  TrainerOptions options_;
  TrainingMeter meter_;
  int64_t saved_ = 0;  // the iteration of the last checkpoint
};

}  // namespace goshawk
