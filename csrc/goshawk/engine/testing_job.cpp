#include "goshawk/engine/testing_job.h"

#include "goshawk/annotations/catalog.h"
#include "goshawk/base/activity.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/engine/agreement.h"
#include "goshawk/engine/checkpoint_folder.h"
#include "goshawk/engine/datasets.h"
#include "goshawk/engine/device.h"
#include "goshawk/engine/plan.h"
#include "goshawk/engine/pretrained.h"
#include "goshawk/engine/validator.h"
#include "goshawk/weights/class_rows.h"

namespace goshawk {
namespace {

SavedCheckpoint choose_weights(const Config& config, const std::string& checkpoint) {
  if (!checkpoint.empty()) return read_weights(checkpoint, "--ckpt");
  if (const auto last = last_checkpoint_in(config.output_dir))
    return read_weights(*last, "last_checkpoint");
  if (!config.weight.empty()) return read_weights(config.weight, config.cite("MODEL.WEIGHT"));
  throw InputError(
      "there are no weights to test.\nGive --ckpt, the OUTPUT_DIR of a training run, or MODEL.WEIGHT.");
}

void warn_of_other_values(const Config& config, const std::string& trained_with) {
  for (const auto& [key, before, after] : changes_since(trained_with, config)) {
    if (config.model.segments() &&
        (key == "DATASETS.IGNORE_VALUES" || key == "DATASETS.PIXEL_CLASSES"))
      log::warn(
          "{} is {}, but was {} in training. Set it to that, unless these labels have other values.",
          config.cite(key), after, before);
  }
}

}  // namespace

void run_testing(Config config, const std::string& checkpoint, Ranks& ranks) {
  const at::Device device = agree_and_prepare_device(ranks, "test_net", config);
  if (config.datasets.validation().empty()) {
    throw InputError(
        "{} is empty.\nSet it to an annotation file, a data set's folder or a catalog name.",
        config.cite("DATASETS.TEST"));
  }
  for (const std::string& entry : config.datasets.test)  // before a long download
    find_dataset(entry, Purpose::kValidate, config.cite("DATASETS.TEST"), labels_for(config));

  const Doing doing("reading the weights and the data", Pace::kStarting);
  SavedCheckpoint weights;
  const Checkpoint about = unpack_metadata(ranks.from_leader([&] {
    weights = choose_weights(config, checkpoint);
    return pack_metadata(weights.content);
  }));
  const bool is_described = config.model.awaits_weights();
  adopt_settings(config, about.config, ranks.from_leader([&] { return weights.file.string(); }));
  const auto outputs = static_cast<int>(ranks.most(outputs_of(weights.content.model).value_or(0)));
  if ((is_described || config.model.segments()) && !config.model.classes() && outputs > 0)
    config.model.set_classes(outputs);
  const auto joints = static_cast<int>(ranks.most(joints_of(weights.content.model).value_or(0)));
  if (!config.model.keypoint_head.joints && joints > 0) config.model.keypoint_head.joints = joints;
  warn_of_other_values(config, about.config);
  RunData data = open_test_data(config, LabelMap(about.classes, about.class_choice));
  require_same_data(ranks, data);
  const Detector detector(config, device, data.labels, Detector::Weights::kToBeLoaded);
  if (ranks.leads()) {
    load_weights(detector, config, std::move(weights), WeightUse::kWholeModel);
    if (!config.output_dir.empty()) make_folder(fs::path(config.output_dir) / "inference");
  }
  ranks.broadcast(detector.parameters.values());
  log::info("Testing on {}", describe(device, ranks.size()));
  const std::vector<ValidationRecord> records =
      Validator(config, detector, ranks, std::move(data.validation), /*with_losses=*/false)
          .run(Validator::Files::kRequired);
  if (config.output_dir.empty()) return;
  for (const ValidationRecord& record : records) {
    RunReport(fs::path(config.output_dir) / "inference" / record.dataset / "report.html",
              run_facts(config, detector))
        .write({}, {&record, 1});
  }
}

}  // namespace goshawk
