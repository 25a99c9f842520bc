#include "goshawk/engine/training_job.h"

#include <fmt/ranges.h>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/folder_lock.h"
#include "goshawk/base/log.h"
#include "goshawk/base/program.h"
#include "goshawk/base/stop_request.h"
#include "goshawk/base/text.h"
#include "goshawk/engine/agreement.h"
#include "goshawk/engine/datasets.h"
#include "goshawk/engine/gradients.h"
#include "goshawk/engine/plan.h"
#include "goshawk/engine/resume.h"
#include "goshawk/engine/trainer.h"
#include "goshawk/solver/schedule.h"
#include "goshawk/weights/assign.h"
#include "goshawk/weights/weight_source.h"

namespace goshawk {
namespace {

void load_initial_weights(const Config& config, const Detector& detector, bool may_download) {
  if (config.weight.empty()) {
    if (config.model.resnet.block != "BottleneckWithFixedBatchNorm") return;
    log::warn(
        "MODEL.WEIGHT is empty, so frozen batch norm has no statistics and normalises nothing. To train from scratch, use a GroupNorm recipe such as scratch_e2e_mask_rcnn_R_50_FPN_3x_gn.yaml.");
    return;
  }
  const WeightSource source = find_weights(config.weight, config.cite("MODEL.WEIGHT"));
  if (!may_download && !is_present(source.file)) {
    log::info("The weights would be downloaded from {}", source.url);
    return;
  }
  fetch_weights(source);
  const Checkpoint weights = load_checkpoint(source.file);
  assign_weights(detector.parameters, weights.model, WeightUse::kStartingPoint, source.file);
  const std::vector<std::string> names = LabelMap(weights.classes).names();
  if (!names.empty() && names != detector.labels.names()) {
    log::warn("The weights were trained on the classes {}, and will now learn {}.", listed(names),
              listed(detector.labels.names()));
  }
}

Checkpoint state_at_start(const Config& config, const LabelMap& labels) {
  const Detector detector(config, at::kCPU, labels);
  if (!config.weight.empty()) load_initial_weights(config, detector, /*may_download=*/true);
  return TrainingState(config, detector).snapshot();
}

/// On a GPU, the worst batch is tried first, so that a rare one cannot end the run days later.
int choose_micro_batches(const TrainingState& state, const TrainingBatches& batches,
                         const Ranks& ranks) {
  const int asked = state.config.solver.micro_batches;
  if (state.detector.device.is_cpu()) return asked;
  const Doing doing("trying the largest batch", Pace::kStarting);
  const Batch largest = state.detector.upload(batches.largest());
  const std::vector<double> shape(largest.images.sizes().begin() + 2, largest.images.sizes().end());
  if (state.config.model.cuda_graphs &&
      std::ranges::count(state.config.input.padded_shapes, shape) == 0) {
    log::warn(
        "A batch may be as large as ({}), and would then need memory beside that of the graphs. Add that shape to INPUT.PAD_TO_SHAPES.",
        fmt::join(shape, ", "));
  }
  const auto parts = static_cast<int>(
      ranks.most(parts_that_fit(*state.detector.model, *state.optimizer, largest, asked)));
  if (parts != asked)
    log::warn(
        "The largest batch does not fit in the GPU's memory, so each runs in {0} parts, as with SOLVER.MICRO_BATCHES {0}.",
        parts);
  return parts;
}

std::string labels_json(const LabelMap& labels) {
  std::vector<std::string> lines;
  std::set<std::string> ids;
  for (const Category& category : labels.classes()) {
    // Two training sets may give one id to different classes, and a key must not repeat.
    std::string key = category.id.text;
    while (!ids.insert(key).second) key += "'";
    lines.push_back(fmt::format("  {}: {}", json_string(key), json_string(category.name)));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(lines, ",\n"));
}

void open_output_folder(const TrainingState& state) {
  const fs::path folder = state.config.output_dir;
  log::copy_to(folder / "log.txt");
  remove_abandoned_drafts(folder);
  if (state.done >= state.config.solver.schedule.updates)
    return;  // it keeps the settings that made it
  write_atomically(folder / "config.yml", to_yaml(state.config));
  write_atomically(folder / "labels.json", labels_json(state.detector.labels));
}

TrainerOptions trainer_options(const TrainingJob& job, int micro_batches) {
  const SolverOptions& solver = job.config.solver;
  return {
      .schedule = solver.schedule,
      .micro_batches = micro_batches,
      .workers = job.config.loader.workers,
      .checkpoint_period = solver.checkpoint_period,
      .validation_period = solver.test_period > 0 ? solver.test_period : solver.checkpoint_period,
      .patience = solver.patience,
      .validate_at_end = !job.skip_test,
      .profile = job.profile};
}

void require_whole_shares(const Config& config, int ranks) {
  const int images = config.solver.batch_size;
  if (images % ranks == 0) return;
  throw InputError(
      "{} is {}, which {} ranks cannot share equally.\nSet it to a multiple, such as {}; an inherited rate and schedule then follow.",
      config.cite("SOLVER.IMS_PER_BATCH"), images, ranks, (images / ranks + 1) * ranks);
}

/// Resumes, or else takes MODEL.WEIGHT.
void load_state(TrainingState& state, const std::optional<SavedCheckpoint>& saved,
                bool may_download) {
  if (saved) {
    resume(state, *saved);
    return;
  }
  load_initial_weights(state.config, state.detector, may_download);
  state.average.reset();
}

}  // namespace

void run_training(TrainingJob job, Ranks& ranks) {
  Config& config = job.config;
  log::info("Goshawk {}", version());
  const at::Device device =
      agree_and_prepare_device(ranks,
                               fmt::format("train_net{}{}", job.skip_test ? " --skip-test" : "",
                                           job.dry_run ? " --dry-run" : ""),
                               config);
  require_whole_shares(config, ranks.size());
  if (config.datasets.train.empty() && !job.dry_run) {
    throw InputError(
        "{} is empty.\nSet it to an annotation file, a data set's folder or a catalog name.",
        config.cite("DATASETS.TRAIN"));
  }

  const fs::path folder = ranks.leads() ? config.output_dir : "";
  std::optional<FolderLock> lock;  // a folder that is not there yet is made only after the checks
  if (!job.dry_run && is_folder(folder)) lock.emplace(folder);

  const Doing doing("reading the data and the weights", Pace::kStarting);
  RunData data =
      open_training_data(config, /*validates=*/!job.skip_test || config.solver.test_period > 0 ||
                                     config.solver.patience > 0,
                         job.dry_run ? IfAbsent::kSkip : IfAbsent::kFail);
  require_same_data(ranks, data);
  const Detector detector(config, device, data.labels);
  config.model.classes() = detector.outputs;
  std::optional<TrainingBatches> batches;
  if (!data.training.empty()) {
    config.datasets.classes = data.labels.choice().keep;  // names outlast a renumbering
    config.datasets.class_map = data.labels.choice().renames;
    batches.emplace(data.training, detector.labels, detector.input_options(config),
                    detector.batch_options(config, ranks.placement()));
    resolve_epochs(config.solver, batches->images());
  }
  const Validator validator(config, detector, ranks, std::move(data.validation), config.test.loss);

  TrainingState state(config, detector);
  CheckpointFolder checkpoints(folder, config.solver.checkpoints_kept);
  ranks.on_leader([&] {
    load_state(state, batches ? checkpoints.load_last() : std::nullopt,
               /*may_download=*/!job.dry_run);
    for (const std::string& warning : plan_warnings(config, data.training, ranks.size()))
      log::warn("{}", warning);
    log_plan(state, ranks.size());
  });
  if (job.dry_run || !batches) return;
  state.share(ranks);

  if (!folder.empty()) {
    make_folder(folder);
    if (!lock) lock.emplace(folder);
    if (state.done == 0 && checkpoints.load_last())
      throw InputError(
          "another run wrote to {} while this one was starting.\nChoose another OUTPUT_DIR.",
          folder.string());
    open_output_folder(state);
  }
  MetricsFile metrics(folder.empty() ? folder : folder / "metrics.jsonl", state.done);
  Recovery recovery(state, ranks, checkpoints,
                    [&] { return state_at_start(config, detector.labels); });
  catch_stop_signals();
  Trainer({.state = state,
           .ranks = ranks,
           .batches = *batches,
           .checkpoints = checkpoints,
           .recovery = recovery,
           .validator = validator,
           .metrics = metrics},
          trainer_options(job, choose_micro_batches(state, *batches, ranks)))
      .run();
}

}  // namespace goshawk
