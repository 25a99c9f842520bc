#include "goshawk/engine/training_job.h"

#include <fmt/ranges.h>

#include "goshawk/annotations/keypoints.h"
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
#include "goshawk/engine/older_run.h"
#include "goshawk/engine/plan.h"
#include "goshawk/engine/pretrained.h"
#include "goshawk/engine/resume.h"
#include "goshawk/engine/trainer.h"
#include "goshawk/solver/schedule.h"

namespace goshawk {
namespace {

/// What the leader starts from: the last checkpoint of the run, or else MODEL.WEIGHT, or neither.
struct Start {
  std::optional<SavedCheckpoint> saved;
  std::optional<SavedCheckpoint> initial;
};

/// Every rank's config takes in the settings that come with it.
Start read_start(Config& config, const CheckpointFolder* resumable, bool may_download,
                 const Ranks& ranks) {
  Start start;
  std::string source;
  const std::string settings = ranks.from_leader([&] {
    if (resumable != nullptr) start.saved = resumable->load_last();
    if (!start.saved) start.initial = read_initial_weights(config, may_download);
    const std::optional<SavedCheckpoint>& found = start.saved ? start.saved : start.initial;
    if (!found) return std::string();
    source = found->file;
    return found->content.config;
  });
  source = ranks.from_leader([&] { return source; });
  if (!source.empty() || config.weight.empty()) adopt_settings(config, settings, source);
  return start;
}

/// So that the saved config needs no data.
void note_classes(Config& config, const Detector& detector) {
  config.model.set_classes(detector.outputs);
  std::optional<int>& joints = config.model.keypoint_head.joints;
  const int of_data = most_joints(detector.labels.classes());
  if (config.model.keypoints && !joints && of_data > 0) joints = of_data;
}

Checkpoint state_at_start(const Config& config, const LabelMap& labels) {
  const Detector detector(config, at::kCPU, labels);
  if (auto weights = read_initial_weights(config, /*may_download=*/true))
    load_weights(detector, config, std::move(*weights), WeightUse::kStartingPoint);
  return TrainingState(config, detector).snapshot();
}

/// BiSeNetV2 has batch norm on each image's mean, which is nonsense for one image.
void require_two_images(const Config& config, int ranks, int parts) {
  const int images = config.solver.batch_size;
  if (!config.model.segments() || ranks > 1 || images >= 2 * parts) return;
  throw InputError(
      "{} is {}{}, but the batch norm of {} needs 2 images at a time.\nRaise it, and save memory with a smaller INPUT.CROP_SIZE.",
      config.cite("SOLVER.IMS_PER_BATCH"), images,
      parts > 1 ? fmt::format(" and runs in {} parts", parts) : "", config.model.body);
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
  require_two_images(state.config, ranks.size(), parts);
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

void require_training_set(const Config& config) {
  if (config.datasets.train.empty()) {
    throw InputError(
        "{} is empty.\nSet it to an annotation file, a data set's folder or a catalog name.",
        config.cite("DATASETS.TRAIN"));
  }
}

void require_whole_shares(const Config& config, int ranks) {
  const int images = config.solver.batch_size;
  if (images % ranks == 0) return;
  throw InputError(
      "{} is {}, which {} ranks cannot share equally.\nSet it to a multiple, such as {}; an inherited rate and schedule then follow.",
      config.cite("SOLVER.IMS_PER_BATCH"), images, ranks, (images / ranks + 1) * ranks);
}

/// Makes and locks it, unless it was there at the start.
void claim_folder(const TrainingState& state, const CheckpointFolder& checkpoints,
                  std::optional<FolderLock>& lock) {
  const fs::path folder = state.config.output_dir;
  make_folder(folder);
  if (!lock) lock.emplace(folder);
  if (state.done == 0 && checkpoints.load_last())
    throw InputError(
        "another run wrote to {} while this one was starting.\nChoose another OUTPUT_DIR.",
        folder.string());
}

/// Before anything of ours replaces it. From here on, the run goes back to checkpoints of our own.
void take_over_folder(const TrainingState& state, CheckpointFolder& checkpoints) {
  const fs::path folder = state.config.output_dir;
  if (is_file(folder / "config.yml") && !is_present(folder / "config.original.yml"))
    write_atomically(folder / "config.original.yml", read_bytes(folder / "config.yml"));
  checkpoints.save(std::make_shared<const Checkpoint>(state.snapshot()), state.done);
}

/// Returns whether it goes on from a run of one of the older frameworks.
bool load_state(TrainingState& state, Start start, const RunData& data) {
  const Config& config = state.config;
  if (start.saved) {
    const bool is_older = adopt_older_run(*start.saved, state, data.listed_classes);
    resume(state, *start.saved);
    return is_older;
  }
  if (start.initial)
    load_weights(state.detector, config, std::move(*start.initial), WeightUse::kStartingPoint);
  if (config.weight.empty() && !config.model.segments() &&
      config.model.resnet.block == "BottleneckWithFixedBatchNorm") {
    log::warn(
        "MODEL.WEIGHT is empty, so frozen batch norm has no statistics and normalises nothing. To train from scratch, use a GroupNorm recipe such as scratch_e2e_mask_rcnn_R_50_FPN_3x_gn.yaml.");
  }
  state.average.reset();
  return false;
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
  if (!job.dry_run) require_training_set(config);

  const fs::path folder = ranks.leads() ? config.output_dir : "";
  std::optional<FolderLock> lock;  // a folder that is not there yet is made only after the checks
  if (!job.dry_run && is_folder(folder)) lock.emplace(folder);

  const Doing doing("reading the data and the weights", Pace::kStarting);
  CheckpointFolder checkpoints(folder, config.solver.checkpoints_kept);
  // The data is checked before a long download, unless only the weights can say what it must hold.
  const bool weights_first = config.model.awaits_weights();
  Start start;
  if (weights_first) start = read_start(config, &checkpoints, !job.dry_run, ranks);
  if (config.model.awaits_weights()) return;  // a dry run, with no weights at hand
  RunData data =
      open_training_data(config, /*validates=*/!job.skip_test || config.solver.test_period > 0 ||
                                     config.solver.patience > 0,
                         job.dry_run ? IfAbsent::kSkip : IfAbsent::kFail);
  require_same_data(ranks, data);
  if (!weights_first)
    start = read_start(config, data.training.empty() ? nullptr : &checkpoints, !job.dry_run, ranks);
  const Detector detector(config, device, data.labels);
  note_classes(config, detector);
  require_two_images(config, ranks.size(), config.solver.micro_batches);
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
  bool is_older_run = false;
  ranks.on_leader([&] {
    is_older_run = load_state(state, std::move(start), data);
    for (const std::string& warning : plan_warnings(config, data.training, ranks.size()))
      log::warn("{}", warning);
    log_plan(state, ranks.size());
  });
  if (job.dry_run || !batches) return;
  state.share(ranks);

  if (!folder.empty()) {
    claim_folder(state, checkpoints, lock);
    if (is_older_run) take_over_folder(state, checkpoints);
    open_output_folder(state);
  }
  MetricsFile metrics(folder.empty() ? folder : folder / "metrics.jsonl", state.done);
  const RunReport report(folder.empty() ? folder : folder / "report.html",
                         run_facts(config, detector));
  Recovery recovery(state, ranks, checkpoints,
                    [&] { return state_at_start(config, detector.labels); });
  catch_stop_signals();
  Trainer({.state = state,
           .ranks = ranks,
           .batches = *batches,
           .checkpoints = checkpoints,
           .recovery = recovery,
           .validator = validator,
           .metrics = metrics,
           .report = report},
          trainer_options(job, choose_micro_batches(state, *batches, ranks)))
      .run();
}

}  // namespace goshawk
