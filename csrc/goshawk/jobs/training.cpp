#include "goshawk/jobs/training.h"

#include "goshawk/annotations/keypoints.h"
#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/program.h"
#include "goshawk/data/preparation/read_datasets.h"
#include "goshawk/engine/training/trainer.h"
#include "goshawk/families/counts.h"
#include "goshawk/families/table.h"
#include "goshawk/jobs/fitting/fit_recipe.h"
#include "goshawk/jobs/runs/agreement.h"
#include "goshawk/jobs/runs/expected_time.h"
#include "goshawk/jobs/runs/micro_batches.h"
#include "goshawk/jobs/runs/plan.h"
#include "goshawk/jobs/runs/run_continuity.h"
#include "goshawk/jobs/runs/run_search.h"
#include "goshawk/jobs/runs/start.h"
#include "goshawk/jobs/setup/build_network.h"
#include "goshawk/jobs/setup/device_settings.h"
#include "goshawk/jobs/setup/pretrained.h"
#include "goshawk/report/progress_bar.h"
#include "goshawk/report/run_report.h"
#include "goshawk/report/run_summary.h"
#include "goshawk/report/tensorboard_log.h"
#include "goshawk/solver/schedule.h"

namespace goshawk {
namespace {

constexpr const char* kReport = "report.html";

void require_training_set(const Config& config) {
  if (config.datasets.train.empty()) {
    throw InputError(
        "{} is empty.\nSet it to an annotation file, a data set's folder or a catalog name.",
        config.cite("DATASETS.TRAIN"));
  }
}

void require_divisible_batch(const Config& config, int ranks) {
  const int images = config.solver.batch_size;
  if (images % ranks == 0) return;
  throw InputError(
      "{} is {}, which {} ranks cannot share equally.\nSet it to a multiple, such as {}; an inherited learning rate and schedule then follow.",
      config.cite("SOLVER.IMS_PER_BATCH"), images, ranks, (images / ranks + 1) * ranks);
}

void log_finished(const TrainingState& state, bool has_stalled) {
  const std::optional<std::string> edit = edit_of_data(state, /*trains=*/false);
  log::info(
      "This run is finished: it has made {} iterations, and {}. Raise that to go on, or choose another OUTPUT_DIR to start afresh.{}",
      state.iteration,
      has_stalled ? "SOLVER.EARLY_STOP_PATIENCE is spent"
                  : fmt::format("SOLVER.MAX_ITER is {}", state.options.schedule.max_iter),
      edit ? "\n" + *edit : "");
}

}  // namespace

/// Only rank 0 has a folder, and only with an OUTPUT_DIR.
class Training::Run {
 public:
  Run(Config config, TrainingOptions options, Ranks ranks)
      : config_(std::move(config)), options_(options), ranks_(std::move(ranks)) {
    log::info("Goshawk {}", version());
    const at::Device device = device_for(config_, ranks_.placement());
    const DeviceScope scope(device, arithmetic_options(config_));
    agree_on_job(ranks_,
                 fmt::format("train_net{}{}", options_.skip_test ? " --skip-test" : "",
                             options_.dry_run ? " --dry-run" : ""),
                 config_, device);
    if (!config_.fits_to_data) require_divisible_batch(config_, ranks_.size());
    if (!options_.dry_run) require_training_set(config_);

    const Doing doing("reading the data and the weights", Pace::kStarting);
    if (!read_inputs()) return;
    build(device);
    ranks_.on_rank_zero([&] { plan(*state_, *validator_); });
  }

  void run(const StopRequest& stop) {
    if (options_.dry_run || batches_ == nullptr) return;
    const DeviceScope scope(network_->device, training_arithmetic_options(config_));
    const Doing doing("starting to train", Pace::kStarting);
    state_->broadcast(ranks_);
    if (has_folder()) open_folder(*state_);
    train(*state_, stop);
    ranks_.on_rank_zero([&] { require_trained_on_data(*state_, config_); });
    if (has_folder()) log_summary();
  }

  const Config& config() const { return config_; }
  void add_listener(TrainingListener& listener) { listeners_.push_back(&listener); }

  RunFiles files() const {
    if (!has_folder() || validator_ == nullptr) return {};
    const std::vector<Dataset>& sets = validator_->datasets();
    return {.folder = folder_->path(),
            .report = folder_->path() / folder_->files().writable_name(kReport),
            .metrics = folder_->metrics(),
            .validation_set = sets.empty() ? "" : sets.front().name};
  }

 private:
  bool has_folder() const { return !folder_->path().empty(); }

  void log_summary() const {
    const std::optional<Checkpoint> best = load_metadata(checkpoints_->best());
    const std::string scores =
        best && !best->summary.empty()
            ? fmt::format("best weights, of iteration {}, {}", best->iteration, best->summary)
            : "";
    log::info("{}", run_summary(scores, folder_->path(), files().report));
  }

  /// That of the folder's own run, or else of the weights to start from.
  void keep_earlier_split() {
    const Checkpoint earlier = unpack_metadata(ranks_.from_rank_zero([&] {
      const std::optional<SavedCheckpoint>& run = folder_->run();
      return pack_metadata(run ? run->content : describe_weights(config_.weight));
    }));
    keep_split(config_, earlier.split, earlier.config);
  }

  /// Returns false in a dry run that has no weights at hand to say what the model is.
  bool read_inputs() {
    const bool uses_folder = ranks_.is_rank_zero() && !config_.output_dir.empty();
    if (uses_folder) follow_saved_config(config_);
    const bool searches = uses_folder && config_.has_default_output_dir;
    if (uses_folder && !searches) use_folder(config_.output_dir);
    keep_earlier_split();
    // The data is checked before a long download, unless only the weights can say what it must
    // hold.
    const bool weights_first = config_.model.awaits_weights();
    if (weights_first) {
      if (searches && !config_.datasets.train.empty()) {
        use_folder(folder_for_training(
            config_, [&](const SavedCheckpoint& run) { return identity_for(config_, run); }));
      }
      start_ = read_start(config_, checkpoints_.get(), !options_.dry_run, ranks_);
      if (config_.model.awaits_weights()) return false;
    }
    const SolverOptions& solver = config_.solver;
    data_ = open_training_data(config_,
                               !options_.skip_test || solver.test_period > 0 || solver.patience > 0,
                               options_.dry_run ? IfAbsent::kSkip : IfAbsent::kFail);
    require_same_data(ranks_, data_);
    const bool has_data = !data_.training.empty();
    if (uses_folder && has_data) {
      const RunIdentity identity{.data = fingerprint_of(data_.training),
                                 .classes = data_.labels.names()};
      if (searches && !weights_first)
        use_folder(folder_for_training(
            config_, [&](const SavedCheckpoint&) { return std::optional(identity); }));
      compare_with_run(identity.data);
    }
    if (!weights_first)
      start_ =
          read_start(config_, has_data ? checkpoints_.get() : nullptr, !options_.dry_run, ranks_);
    return true;
  }

  /// A folder that is not there yet is made only after all the checks.
  void use_folder(const fs::path& named) {
    config_.output_dir = named;
    const fs::path path = options_.uses_absolute_folder ? fs::absolute(named) : named;
    FolderLock::require_available(path);
    folder_ = std::make_unique<RunFolder>(path, config_.files);
    checkpoints_ = std::make_unique<CheckpointFolder>(path, config_.solver.checkpoints_kept);
    if (!options_.dry_run) folder_->lock_if_present();
  }

  void compare_with_run(const Fingerprint& data) {
    fingerprint_ = data;
    for (const Dataset& dataset : data_.training) folder_->files().protect(dataset.file);
    if (const auto& run = folder_->run()) last_trained_on_ = require_own_data(*run, config_, data);
  }

  /// The config takes in what the data has decided, so that the saved one needs no data.
  void build(at::Device device) {
    FitContext context{.gpu_bytes = gpu_bytes(device, ranks_), .ranks = ranks_.size()};
    if (start_.has_heads) context.trained_with = start_.metadata.config;
    choices_ = fit_recipe(config_, data_.training, context);
    require_divisible_batch(config_, ranks_.size());
    settle_training_dtype(config_, device, ranks_,
                          start_.is_resumed ? start_.metadata : Checkpoint());
    settle_shapes(config_, device, data_.training, data_.labels);
    network_ = std::make_unique<Network>(build_network(config_, device, data_.labels));
    set_label_count(config_, network_->outputs);
    log_data_warnings(*network_->task, data_);
    if (config_.model.keypoints)
      default_keypoint_count(config_, most_keypoints(data_.labels.classes()));
    family_of(config_).check_micro_batches(config_, ranks_.size(), config_.solver.micro_batches);
    if (!data_.training.empty()) {
      config_.datasets.classes = data_.labels.choice().keep;  // names outlast a renumbering
      config_.datasets.class_map = data_.labels.choice().renames;
      batches_ = build_training_batches(config_, *network_, data_.training, ranks_.placement());
      resolve_epochs(config_.solver, batches_->images());
    }
    SplitRecord split = earlier_split_of(config_);
    split.add(data_.training, data_.validation);
    if (has_folder()) results_ = result_folders_in(*folder_, config_, data_.validation);
    validator_ = std::make_unique<Validator>(
        *network_, ranks_, std::move(data_.validation),
        validator_options(config_, *network_->task, ranks_.size(), config_.test.loss),
        results_ ? &*results_ : nullptr);
    state_ = std::make_unique<TrainingState>(build_training_state(config_, *network_));
    state_->split = std::move(split);
  }

  /// Makes every decision about the folder, and writes nothing, so a dry run comes to the same.
  void plan(TrainingState& state, const Validator& validator) {
    is_imported_run_ = load_start(state, config_, std::move(start_), data_);
    state.data = fingerprint_;
    if (!state.trained_on.data && state.iteration > 0) state.trained_on.data = last_trained_on_;
    for (const std::string& warning : plan_warnings(config_, data_.training, ranks_.size()))
      log::warn("{}", warning);
    const bool is_timed = config_.fits_to_data && batches_ != nullptr;
    log_plan(config_, state, ranks_.size(), choices_,
             is_timed ? expected_seconds(config_, state, *batches_, validator.datasets())
                      : std::nullopt);
    if (!fingerprint_) return;

    const fs::path metrics = folder_->metrics();
    history_ = ScoreHistory(is_file(metrics) ? read_bytes(metrics) : "", state.iteration);
    bool has_stalled = false;
    if (!validator.datasets().empty()) {
      const ScoredSet set = validator.scored(validator.datasets().front());
      outlook_ = {.validation = set, .has_scores = !history_.scores(set).empty()};
      has_stalled = history_.has_stalled(set, config_.solver.patience);
    }
    outlook_.trains = state.iteration < config_.solver.schedule.max_iter && !has_stalled;
    stale_best_ = why_best_is_stale(*checkpoints_, state, config_, outlook_);
    if (outlook_.trains) return;
    // The real run first scores the weights, if the validation set is edited too.
    if (options_.dry_run) require_trained_on_data(state, config_);
    if (state.has_seen_data()) log_finished(state, has_stalled);
  }

  void open_folder(TrainingState& state) {
    if (state.data) folder_->claim(*state.data);
    if (state.iteration == 0 && checkpoints_->load_last())
      throw InputError(
          "another run wrote to {} while this one was starting.\nChoose another OUTPUT_DIR.",
          config_.output_dir);
    if (is_imported_run_) {  // from here on, a rollback goes to checkpoints of our own
      folder_->take_over();
      checkpoints_->save(std::make_shared<const Checkpoint>(state.snapshot()), state.iteration);
    }
    folder_->open(state.config, state.network.labels, !outlook_.trains);
    if (!stale_best_) return;
    const auto best = load_metadata(checkpoints_->best());
    log::warn("model_best no longer stands for this run, as {}. It is kept as {}.", *stale_best_,
              checkpoints_->set_best_aside(best ? best->iteration : 0).string());
  }

  RunReport report() {
    std::vector<Fact> facts = run_facts(config_, *network_);
    if (const auto edit = edit_of_data(*state_, outlook_.trains))
      facts.emplace_back("Edits", *edit);
    return {folder_->files(), kReport, std::move(facts),
            std::bind_front(&Task::report_section, network_->task)};
  }

  void train(TrainingState& state, const StopRequest& stop) {
    const int64_t max_iter = config_.solver.schedule.max_iter;
    MetricsFile metrics(folder_->metrics(), state.iteration);
    TensorBoardLog tensorboard(folder_->path() / "tensorboard", state.iteration);
    ReportWriter report_writer(report(), metrics, !validator_->datasets().empty());
    TrainingLog log(max_iter, [&] { return peak_bytes(network_->device); });
    ProgressBar bar(max_iter);
    std::vector<TrainingListener*> listeners = {&metrics, &log, &bar};
    if (has_folder()) listeners.insert(listeners.end(), {&tensorboard, &report_writer});
    listeners.insert(listeners.end(), listeners_.begin(), listeners_.end());

    Recovery recovery(state, ranks_, *checkpoints_,
                      [&] { return state_at_start(config_, network_->labels); });
    Trainer({.state = state,
             .ranks = ranks_,
             .batches = *batches_,
             .folder = *folder_,
             .checkpoints = *checkpoints_,
             .recovery = recovery,
             .validator = *validator_,
             .stop = stop,
             .listeners = listeners},
            {.micro_batches = choose_micro_batches(config_, state, *batches_, ranks_),
             .workers = config_.loader.workers,
             .validate_at_end = !options_.skip_test,
             .profile = options_.profile},
            history_)
        .run();
    metrics.flush();
  }

  log::Transcript transcript_;
  Config config_;
  TrainingOptions options_;
  Ranks ranks_;
  std::vector<TrainingListener*> listeners_;
  std::unique_ptr<RunFolder> folder_ = std::make_unique<RunFolder>();
  std::unique_ptr<CheckpointFolder> checkpoints_ = std::make_unique<CheckpointFolder>("", 0);
  std::optional<ResultFolders> results_;
  Start start_;
  RunData data_;
  std::vector<std::string> choices_;
  std::unique_ptr<Network> network_;
  std::unique_ptr<TrainingBatches> batches_;  // null if there is no data, as in some dry runs
  std::unique_ptr<Validator> validator_;
  std::unique_ptr<TrainingState> state_;
  std::optional<Fingerprint> fingerprint_;
  std::optional<Fingerprint> last_trained_on_;
  bool is_imported_run_ = false;
  ScoreHistory history_;
  Outlook outlook_;
  std::optional<std::string> stale_best_;
};

Training::Training(Config config, TrainingOptions options, Ranks ranks)
    : run_(std::make_unique<Run>(std::move(config), options, std::move(ranks))) {}

Training::~Training() = default;

const Config& Training::config() const {
  return run_->config();
}

RunFiles Training::files() const {
  return run_->files();
}

void Training::add_listener(TrainingListener& listener) {
  run_->add_listener(listener);
}

void Training::run(const StopRequest& stop) {
  run_->run(stop);
}

}  // namespace goshawk
