#include "goshawk/engine/training/trainer.h"

#include <algorithm>
#include <array>

#include "goshawk/base/log.h"
#include "goshawk/base/stop_request.h"
#include "goshawk/base/stopwatch.h"
#include "goshawk/base/text.h"
#include "goshawk/report/run_summary.h"
#include "goshawk/report/training_log.h"
#include "goshawk/solver/schedule.h"
#include "goshawk/structures/out_of_memory.h"

namespace goshawk {
namespace {

std::string weights_at(int64_t iteration) {
  return fmt::format("iteration {}", iteration);
}

}  // namespace

void Trainer::run() {
  const Doing doing("training", Pace::kLong);
  saved_ = run_.state.iteration;
  stalled_ = has_stalled();
  const bool is_finished = saved_ >= max_iter() || stalled_;
  try {
    if (!is_finished ||
        !run_.ranks.ask_rank_zero([&] { return run_.checkpoints.ends_with_final(); }))
      train();
    if (options_.validate_at_end) validate(/*at_end=*/true);
    validate_if_due();
    restore_folder();
    if (restorations_ > 0 && !run_.checkpoints.ends_with_final())
      run_.checkpoints.save_final(run_.state.snapshot());
    run_.checkpoints.wait();
    announce_checkpoints();
  } catch (const StopRequested& request) {
    save_and_stop(request.what());
  } catch (const c10::Error& error) {
    if (!is_out_of_memory(error)) throw;
    throw std::runtime_error(fmt::format(
        "the device ran out of memory after iteration {}.\nRaise SOLVER.MICRO_BATCHES or lower TEST.IMS_PER_BATCH, and run again to go on from the last checkpoint.",
        run_.state.iteration));
  }
}

void Trainer::train() {
  log::info("Start training");
  const Stopwatch watch;
  const int64_t first = run_.state.iteration;
  for (bool finished = false; !finished;) {
    try {
      train_while_healthy();
      finish();
      finished = true;
    } catch (const DivergenceError& trouble) {
      run_.recovery.roll_back(trouble.what());
      history_.drop_after(run_.state.iteration);
      notify(&TrainingListener::on_rollback, run_.state.iteration);
      saved_ = -1;
      stalled_ = has_stalled();
    }
  }
  notify(&TrainingListener::on_training_end);
  log::info(
      "Total training time: {} ({:.4f} s / it)", clock_time(watch.seconds()),
      watch.seconds() / static_cast<double>(std::max<int64_t>(run_.state.iteration - first, 1)));
}

void Trainer::train_while_healthy() {
  const int64_t& iteration = run_.state.iteration;
  Prefetcher<Batch> loader(
      [&](int64_t index) { return run_.state.network.uploader.send(run_.batches(index)); },
      iteration, max_iter(), options_.workers);
  validate_if_due();  // the run may have been stopped in the middle of one
  while (!stalled_) {
    if (iteration >= max_iter()) return;
    step(loader);
    if (iteration % run_.state.options.checkpoint_period == 0) {
      notify(&TrainingListener::before_checkpoint);
      run_.recovery.save_checkpoint();
      saved_ = iteration;
    }
    run_.recovery.snapshot_if_due();
    announce_checkpoints();
    if (stop_requested_ || (run_.ranks.size() == 1 && run_.stop.is_made())) run_.stop.raise();
    if (iteration < max_iter()) validate_if_due();
  }
  log::info("Stopping early: {} validations in a row brought no better score.",
            run_.state.options.patience);
}

void Trainer::step(Prefetcher<Batch>& loader) {
  TrainingState& state = run_.state;
  const Doing doing(fmt::format("training iteration {}", state.iteration + 1),
                    std::exchange(pace_, Pace::kSteady));
  const StageClock::Running stages(options_.profile ? &clock_ : nullptr, "data");
  const Stopwatch watch;
  const Batch batch = state.network.uploader.receive(loader.next().value_or(Batch()));
  StepRecord record{.iteration = state.iteration + 1,
                    .learning_rate = learning_rate(),
                    .data_seconds = watch.seconds()};
  const auto [losses, norm, norm_on_device, has_objects, stop_requested, statistics] =
      gradients_of(batch);
  stop_requested_ = stop_requested;
  restore_folder();
  state.count_step();

  if (!state.guard.admits(losses.front().value, norm, has_objects)) {
    const std::string reason =
        fmt::format("the loss is {:.4g} and the gradient norm {:.4g}, on {}", losses.front().value,
                    norm, listed(run_.batches.files(state.iteration - 1), 16));
    if (state.guard.has_diverged()) throw DivergenceError(reason);
    log::warn("Iteration {} is skipped: {}", state.iteration, reason);
    return;
  }
  enter_stage("optimizer");
  state.optimizer->step(record.learning_rate, state.iteration, norm_on_device,
                        state.scaler.factor());
  record.loss_scale = state.scaler.scale;
  state.scaler.note_step();
  statistics.commit();
  state.average.add(state.iteration);
  StageClock::Running::stop();

  record.losses = losses;
  record.gradient_norm = norm;
  record.seconds = watch.seconds();
  record.skipped = state.guard.state.skipped;
  record.rollbacks = state.guard.state.rollbacks;
  record.next_learning_rate = learning_rate();
  notify(&TrainingListener::on_step, record);
  if (options_.profile &&
      (state.iteration % TrainingLog::kPeriod == 0 || state.iteration == max_iter()))
    log::info("{}", clock_.table());
}

/// A gradient that overflows under a finite loss is skipped, and the batch is run again at a lower
/// scale. The guard hears of it only if no scale helps, and the scale then stays as it was.
Gradients Trainer::gradients_of(const Batch& batch) {
  TrainingState& state = run_.state;
  for (LossScaler trial = state.scaler;;) {
    Gradients found = compute_gradients(*state.network.model, *state.optimizer, run_.ranks, batch,
                                        {.micro_batches = options_.micro_batches,
                                         .loss_scale = trial.factor(),
                                         .buckets = &buckets_,
                                         .stop = &run_.stop});
    if (std::isfinite(found.norm)) {
      if (trial.scale != state.scaler.scale)
        log::info("The gradient overflowed, so the loss scale is now {}.", trial.scale);
      state.scaler = trial;
      return found;
    }
    if (!std::isfinite(found.losses.front().value) || !trial.back_off()) return found;
  }
}

/// Near the end, a skipped step leaves too few others to tell a bad batch from bad weights.
bool Trainer::passes_further_batches() {
  const TrainingState& state = run_.state;
  return std::ranges::any_of(std::array{0, 1}, [&](int further) {
    const Gradients found =
        gradients_of(state.network.upload(run_.batches(state.iteration + further)));
    return DivergenceGuard(state.guard)
        .admits(found.losses.front().value, found.norm, /*has_objects=*/true);
  });
}

void Trainer::finish() {
  const GuardState& guard = run_.state.guard.state;
  if (run_.state.guard.has_skipped_lately() && !passes_further_batches())
    throw DivergenceError("the last weights fail on every batch");
  restore_folder();
  notify(&TrainingListener::before_checkpoint);
  run_.recovery.save_final();
  saved_ = run_.state.iteration;
  announce_checkpoints();
  if (guard.rollbacks > 0) {
    log::warn("This run rolled back {} times. Next time, set SOLVER.BASE_LR to {:.4g}.",
              guard.rollbacks, run_.state.options.schedule.base_lr * guard.lr_factor);
  }
}

void Trainer::announce_checkpoints() {
  for (const auto& [iteration, file] : run_.checkpoints.take_written())
    notify(&TrainingListener::on_checkpoint, iteration, file);
}

/// Call it only between steps. It involves no other rank, as only rank 0 has a folder.
void Trainer::restore_folder() {
  run_.folder.restore();
  const int count = run_.folder.restorations();
  if (std::exchange(restorations_, count) == count || run_.state.iteration == 0) return;
  notify(&TrainingListener::before_checkpoint);
  auto checkpoint = std::make_shared<const Checkpoint>(run_.state.snapshot());
  if (!first_not_finite(*checkpoint))
    run_.checkpoints.save(std::move(checkpoint), run_.state.iteration);
}

void Trainer::save_and_stop(const std::string& cause) {
  restore_folder();
  const int64_t iteration = run_.state.iteration;
  bool saved = iteration > 0;
  try {
    notify(&TrainingListener::before_checkpoint);
    if (saved && iteration != saved_) run_.recovery.save_checkpoint();
  } catch (const DivergenceError&) {
    saved = false;
  }
  run_.ranks.on_rank_zero([&] {  // its error ends the other ranks
    saved = run_.checkpoints.wait() && saved;
    announce_checkpoints();
    throw StopRequested(fmt::format(
        "stopped by {} after iteration {}, which is {}.\nRun the same command to go on.", cause,
        iteration, saved ? "saved" : "not saved"));
  });
}

double Trainer::learning_rate() const {
  return goshawk::learning_rate(run_.state.options.schedule, run_.state.iteration) *
         run_.state.guard.lr_factor(run_.state.iteration);
}

bool Trainer::has_stalled() const {
  if (run_.state.options.patience == 0 || run_.validator.datasets().empty()) return false;
  return run_.ranks.ask_rank_zero([&] {
    return history_.has_stalled(run_.validator.scored(run_.validator.datasets().front()),
                                run_.state.options.patience);
  });
}

void Trainer::validate_if_due() {
  const int64_t iteration = run_.state.iteration;
  const SolverOptions& solver = run_.state.options;
  const int period = solver.test_period > 0 ? solver.test_period : solver.checkpoint_period;
  if (iteration > 0 && iteration % period == 0) validate(/*at_end=*/false);
}

/// A score with no fingerprint will do for a curve, but not for the run's result.
bool Trainer::is_scored(const Dataset& dataset, bool at_end) const {
  const ScoredSet set = run_.validator.scored(dataset);
  const int64_t iteration = run_.state.iteration;
  if (run_.validator.is_outdated(dataset)) return false;
  if (!at_end) return history_.scores(set).contains(iteration);
  return history_.has_verified(set, iteration) &&
         !run_.validator.lacks_files(dataset, weights_at(iteration));
}

void Trainer::validate(bool at_end) {
  const TrainingState& state = run_.state;
  if (run_.ranks.ask_rank_zero([&] {
        return std::ranges::all_of(run_.validator.datasets(),
                                   [&](const Dataset& set) { return is_scored(set, at_end); });
      }))
    return;
  std::vector<ValidationRecord> records = [&] {
    const WeightAverage::Applied averaged(state.average);
    return run_.validator.run(at_end ? Validator::Files::kRequired : Validator::Files::kIfPossible,
                              weights_at(state.iteration), run_.stop);
  }();
  const Doing doing(fmt::format("saving the scores of iteration {}", state.iteration), Pace::kLong);
  run_.ranks.on_rank_zero([&] { keep_scores(std::move(records)); });
  stalled_ = has_stalled();
}

void Trainer::keep_scores(std::vector<ValidationRecord> records) {
  const TrainingState& state = run_.state;
  const double score = records.front().scores.front().headline();
  restore_folder();
  // A run that goes on after an edit may first score weights from before it.
  if (state.has_seen_data() && run_.checkpoints.is_best(score)) {
    Checkpoint best = state.snapshot();
    best.score = score;
    best.scored_on = records.front().fingerprint;
    best.classes = records.front().classes;
    best.summary = printable(score_summary(records.front()));
    run_.checkpoints.save_best(std::move(best));
  }
  for (ValidationRecord& record : records) {
    const ScoredSet set{.name = record.dataset, .fingerprint = record.fingerprint};
    record.is_repeat = history_.has_verified(set, state.iteration);
    if (!record.is_repeat) history_.add(set, state.iteration, record.scores.front().headline());
  }
  notify(&TrainingListener::on_validation, state.iteration, records);
  announce_checkpoints();
}

}  // namespace goshawk
