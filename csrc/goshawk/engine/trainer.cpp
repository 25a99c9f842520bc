#include "goshawk/engine/trainer.h"

#include <algorithm>
#include <cmath>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/prefetcher.h"
#include "goshawk/base/stopwatch.h"
#include "goshawk/base/text.h"
#include "goshawk/engine/device.h"
#include "goshawk/engine/update.h"
#include "goshawk/report/training_meter.h"
#include "goshawk/solver/schedule.h"

namespace goshawk {

void Trainer::run(int64_t done) {
  const int64_t last = options_.schedule.updates;
  if (done >= last) {
    log::info(
        "This run is finished: it has made {} updates, and SOLVER.MAX_ITER is {}. Raise that to go on, or choose another OUTPUT_DIR to start afresh.",
        done, last);
    parts_.checkpointer.ensure_final(done);
  } else {
    if (validates_after(done) && !was_validated(done))
      validate(done);  // it was stopped in the middle of one
    train(done);
  }
  const int64_t end = std::max(done, last);
  if (options_.validate_at_end && !was_validated(end)) validate(end);
}

void Trainer::train(int64_t done) {
  const Detector& detector = parts_.detector;
  const int64_t last = options_.schedule.updates;
  Prefetcher<Batch> loader(std::cref(parts_.batches), done, last, options_.workers);
  TrainingMeter meter;
  log::info("Start training");
  const Stopwatch whole_run;

  Stopwatch watch;
  for (int64_t iteration = done + 1; auto loaded = loader.next(); ++iteration, watch = {}) {
    const Batch batch = std::move(*loaded).to(detector.device);
    UpdateRecord update{.iteration = iteration,
                        .rate = learning_rate(options_.schedule, iteration - 1),
                        .data_seconds = watch.seconds()};
    update.losses =
        make_update(*detector.model, parts_.optimizer, parts_.ranks, batch, update.rate, iteration);
    update.seconds = watch.seconds();
    require_finite(update);

    meter.add(update);
    if (parts_.metrics != nullptr) parts_.metrics->add(update);
    if (iteration % TrainingMeter::kPeriod == 0 || iteration == last) {
      log::info("{}", meter.line(last, learning_rate(options_.schedule, iteration),
                                 peak_bytes(detector.device)));
    }
    if (iteration % options_.checkpoint_period == 0) parts_.checkpointer.save_periodic(iteration);
    if (iteration == last) parts_.checkpointer.save_final(iteration);
    if (validates_after(iteration)) validate(iteration);
  }
  log::info("Total training time: {} ({:.4f} s / it)", clock_time(whole_run.seconds()),
            whole_run.seconds() / static_cast<double>(last - done));
}

bool Trainer::validates_after(int64_t iteration) const {
  const bool left_to_end = iteration == options_.schedule.updates && options_.validate_at_end;
  return iteration > 0 && iteration % options_.validation_period == 0 && !left_to_end;
}

bool Trainer::was_validated(int64_t iteration) const {
  return std::ranges::all_of(parts_.validator.datasets(), [&](const Dataset& dataset) {
    return parts_.metrics != nullptr && parts_.metrics->has_validation(iteration, dataset.name);
  });
}

void Trainer::validate(int64_t iteration) {
  const std::vector<ValidationRecord> records = parts_.validator.run();
  if (records.empty()) return;
  parts_.checkpointer.save_if_best(iteration, records.front().scores.front().ap());
  if (parts_.metrics == nullptr) return;
  for (const ValidationRecord& record : records) parts_.metrics->add(iteration, record);
}

void Trainer::require_finite(const UpdateRecord& update) const {
  if (std::isfinite(update.losses.front().value)) return;
  std::vector<std::string> losses;
  losses.reserve(update.losses.size());
  for (const auto& [name, value] : update.losses)
    losses.push_back(fmt::format("{} {:.4g}", name, value));
  throw DivergenceError(fmt::format(
      "training diverged at update {}, at a rate of {:.4g}: {}.\nIts images were {}. The update was not applied.\nLower SOLVER.BASE_LR, which is {}. Then start in a new OUTPUT_DIR, or write the name of a checkpoint from before the loss rose into last_checkpoint.",
      update.iteration, update.rate, listed(losses),
      listed(parts_.batches.files(update.iteration - 1)), options_.schedule.base_rate));
}

}  // namespace goshawk
