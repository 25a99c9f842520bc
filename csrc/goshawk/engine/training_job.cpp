#include "goshawk/engine/training_job.h"

#include <fmt/ranges.h>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/program.h"
#include "goshawk/base/text.h"
#include "goshawk/engine/datasets.h"
#include "goshawk/engine/device.h"
#include "goshawk/engine/trainer.h"
#include "goshawk/modeling/builder.h"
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

void log_plan(const Config& config, const Detector& detector, int64_t done) {
  int64_t trainable = 0;
  for (const Parameter& parameter : detector.parameters.trainable())
    trainable += parameter.value.numel();
  const SolverOptions& solver = config.solver;
  const ScheduleOptions& schedule = solver.schedule;
  log::info(
      "Plan\nmodel: {} on {}, {} trainable values\nclasses: {} ({})\ndevice: {}\n"
      "updates: {} of {} images each, {} done\n{}: rate {}, warm-up {}, steps at ({})\noutput: {}",
      model_name(config.model), config.model.body, trainable, detector.labels.classes().size(),
      listed(detector.labels.names()), describe(detector.device), schedule.updates,
      solver.batch_size, done, solver.optimizer.name, schedule.base_rate, schedule.warmup_updates,
      fmt::join(schedule.steps, ", "), config.output_dir.empty() ? "none" : config.output_dir);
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

std::unique_ptr<MetricsFile> open_output_folder(const Config& config, const LabelMap& labels,
                                                int64_t done) {
  const fs::path folder = config.output_dir;
  if (folder.empty()) return nullptr;
  make_folder(folder);
  log::copy_to(folder / "log.txt");
  remove_abandoned_drafts(folder);
  if (done < config.solver.schedule.updates) {  // a finished run keeps the settings that made it
    write_atomically(folder / "config.yml", to_yaml(config));
    write_atomically(folder / "labels.json", labels_json(labels));
  }
  return std::make_unique<MetricsFile>(folder / "metrics.jsonl", done);
}

TrainerOptions trainer_options(const TrainingJob& job) {
  const SolverOptions& solver = job.config.solver;
  return {
      .schedule = solver.schedule,
      .workers = job.config.loader.workers,
      .checkpoint_period = solver.checkpoint_period,
      .validation_period = solver.test_period > 0 ? solver.test_period : solver.checkpoint_period,
      .validate_at_end = !job.skip_test};
}

}  // namespace

void run_training(TrainingJob job) {
  Config& config = job.config;
  log::info("Goshawk {}", version());
  const at::Device device = prepare_device(config.device, config.cite("MODEL.DEVICE"));
  if (config.datasets.train.empty() && !job.dry_run) {
    throw InputError(
        "{} is empty.\nSet it to an annotation file, a data set's folder or a catalog name.",
        config.cite("DATASETS.TRAIN"));
  }

  RunData data =
      open_training_data(config, /*validates=*/!job.skip_test || config.solver.test_period > 0,
                         job.dry_run ? IfAbsent::kSkip : IfAbsent::kFail);
  const bool has_data = !data.training.empty();
  const Detector detector(config, device, data.labels);
  config.model.classes() = detector.outputs;
  std::optional<TrainingBatches> batches;
  if (has_data) {
    config.datasets.classes = data.labels.choice().keep;  // names outlast a renumbering
    config.datasets.class_map = data.labels.choice().renames;
    batches.emplace(data.training, detector.labels, config.input, detector.batch_options(config));
  }
  const Validator validator(config, detector, std::move(data.validation));

  const auto optimizer = build_optimizer(detector.parameters, config.solver.optimizer);
  Checkpointer checkpointer(config, detector, *optimizer);
  const int64_t done = has_data ? checkpointer.resume() : 0;
  if (done == 0) load_initial_weights(config, detector, /*may_download=*/!job.dry_run);
  log_plan(config, detector, done);
  if (job.dry_run || !batches) return;

  const auto metrics = open_output_folder(config, detector.labels, done);
  SingleRank ranks;
  Trainer({.detector = detector,
           .optimizer = *optimizer,
           .ranks = ranks,
           .batches = *batches,
           .checkpointer = checkpointer,
           .validator = validator,
           .metrics = metrics.get()},
          trainer_options(job))
      .run(done);
}

}  // namespace goshawk
