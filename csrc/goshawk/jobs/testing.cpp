#include "goshawk/jobs/testing.h"

#include "goshawk/annotations/discovery/catalog.h"
#include "goshawk/base/activity.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"
#include "goshawk/data/preparation/read_datasets.h"
#include "goshawk/engine/checkpoints/checkpoint_folder.h"
#include "goshawk/engine/device.h"
#include "goshawk/engine/evaluation/validator.h"
#include "goshawk/families/counts.h"
#include "goshawk/families/load_config.h"
#include "goshawk/families/weights.h"
#include "goshawk/jobs/runs/agreement.h"
#include "goshawk/jobs/runs/plan.h"
#include "goshawk/jobs/runs/run_search.h"
#include "goshawk/jobs/setup/build_network.h"
#include "goshawk/jobs/setup/device_settings.h"
#include "goshawk/jobs/setup/pretrained.h"
#include "goshawk/jobs/setup/run_data.h"
#include "goshawk/tasks/table.h"

namespace goshawk {
namespace {

/// Also settles which folder OUTPUT_DIR means.
SavedCheckpoint choose_weights(Config& config, const std::string& checkpoint) {
  if (!config.output_dir.empty()) follow_saved_config(config);
  if (!checkpoint.empty()) {
    SavedCheckpoint weights = read_weights(checkpoint, "--ckpt");
    if (config.has_default_output_dir) config.output_dir = folder_for_weights(config, weights.file);
    return weights;
  }
  if (config.has_default_output_dir) config.output_dir = folder_for_testing(config);
  if (const auto last = last_checkpoint_in(config.output_dir))
    return read_weights(*last, "last_checkpoint");
  if (const auto run = CheckpointFolder(config.output_dir, 0).describe_last())
    return read_weights(run->file, "OUTPUT_DIR");
  if (!config.weight.empty()) return read_weights(config.weight, config.cite("MODEL.WEIGHT"));
  throw InputError(
      "there are no weights to test.\nGive --ckpt, the OUTPUT_DIR of a training run, or MODEL.WEIGHT.");
}

std::vector<ValidationRecord> test(Config config,
                                   const std::function<SavedCheckpoint(Config&)>& choose,
                                   Ranks& ranks) {
  const at::Device device = device_for(config, ranks.placement());
  const DeviceScope scope(device, arithmetic_options(config));
  agree_on_job(ranks, "test_net", config, device);
  settle_dtype(config, device, ranks);
  if (config.datasets.validation().empty()) {
    throw InputError(
        "{} is empty.\nSet it to an annotation file, a data set's folder or a catalog name.",
        config.cite("DATASETS.TEST"));
  }
  const Labels labels = make_task(config)->labels();
  with_errors_as<DataError>([&] {
    for (const std::string& entry : config.datasets.test)  // before a long download
      find_dataset(entry, Purpose::kValidate, config.cite("DATASETS.TEST"), labels);
  });

  const Doing doing("reading the weights and the data", Pace::kStarting);
  SavedCheckpoint weights;
  const Checkpoint about = unpack_metadata(ranks.from_rank_zero([&] {
    weights = choose(config);
    return pack_metadata(weights.content);
  }));
  const bool is_described = config.model.awaits_weights();
  adopt_settings(config, about.config, ranks.from_rank_zero([&] { return weights.file.string(); }));
  keep_choices(config, about.config);
  if (earlier_split_of(config).validation.empty()) keep_split(config, about.split, about.config);
  const auto outputs =
      static_cast<int>(ranks.all_reduce_max(labels_of(weights.content, config).value_or(0)));
  // maskrcnn-benchmark's configs leave the count at COCO's, so there the data has a say.
  const bool counts_weights = is_described || !family_of(config).class_key().counts_background;
  if (counts_weights && !label_count(config) && outputs > 0) set_label_count(config, outputs);
  default_keypoint_count(config,
                         ranks.all_reduce_max(keypoints_in(weights.content.model).value_or(0)));
  make_task(config)->adapt_to_weights(about.config, config.datasets);
  RunData data = open_test_data(config, ClassTable(about.classes, about.class_choice), outputs);
  require_same_data(ranks, data);
  const Network network = build_network(config, device, data.labels, InitialWeights::kToBeLoaded);
  RunFolder folder(ranks.is_rank_zero() ? config.output_dir : "", config.files);
  std::optional<ResultFolders> results;
  if (!folder.path().empty())
    results = result_folders_in(folder, config, data.validation, weights.file);
  const std::string weights_file = weights.file;
  if (ranks.is_rank_zero())
    load_weights(network, config, std::move(weights), WeightUse::kWholeModel);
  if (results) {
    make_folder(folder.path() / "inference");
    remove_abandoned_temporary_files(folder.path() / "inference", /*depth=*/2);
  }
  ranks.broadcast(network.parameters.values());
  log::info("Testing on {}, in {}", describe(device, ranks.size()), config.model.dtype);
  std::vector<ValidationRecord> records =
      Validator(network, ranks, std::move(data.validation),
                validator_options(config, *network.task, ranks.size(), /*with_losses=*/false),
                results ? &*results : nullptr)
          .run(Validator::Files::kRequired, weights_file);
  if (!results) return records;
  for (const ValidationRecord& record : records) {
    RunReport(folder.files(), ResultFolders::folder_of(record.dataset) / "report.html",
              run_facts(config, network), std::bind_front(&Task::report_section, network.task))
        .write({}, {&record, 1});
  }
  return records;
}

}  // namespace

Config config_for_testing(const Checkpoint& weights, std::span<const std::string> overrides) {
  std::vector<std::string> words = {"MODEL.BACKBONE.CONV_BODY", "auto"};
  for (const SettingChange& change : changes_since(weights.config, default_config())) {
    if (change.key.starts_with("DATASETS.")) words.insert(words.end(), {change.key, change.before});
  }
  words.insert(words.end(), overrides.begin(), overrides.end());
  return load_config({}, words);
}

Config config_for_testing(const std::string& checkpoint, std::vector<std::string> overrides) {
  const fs::path folder =
      is_file(checkpoint) ? fs::absolute(checkpoint).parent_path() : fs::path(checkpoint);
  const bool is_of_run = is_folder(folder) && CheckpointFolder(folder, 0).describe_last();
  overrides.insert(overrides.begin(),
                   {"OUTPUT_DIR", json_string(is_of_run ? folder.string() : "outputs/test")});
  return config_for_testing(describe_weights(checkpoint), overrides);
}

void run_testing(Config config, const std::string& checkpoint, Ranks& ranks) {
  test(
      std::move(config), [&](Config& settled) { return choose_weights(settled, checkpoint); },
      ranks);
}

std::vector<ValidationRecord> score_weights(Config config, const SavedCheckpoint& weights) {
  Ranks alone;
  return test(std::move(config), [&](const Config&) { return weights; }, alone);
}

}  // namespace goshawk
