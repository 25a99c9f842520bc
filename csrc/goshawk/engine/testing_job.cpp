#include "goshawk/engine/testing_job.h"

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/engine/checkpointer.h"
#include "goshawk/engine/datasets.h"
#include "goshawk/engine/device.h"
#include "goshawk/engine/validator.h"
#include "goshawk/weights/assign.h"
#include "goshawk/weights/weight_source.h"

namespace goshawk {
namespace {

WeightSource choose_weights(const Config& config, const std::string& checkpoint) {
  if (!checkpoint.empty()) return find_weights(checkpoint, "--ckpt");
  if (const auto last = last_checkpoint_in(config.output_dir)) return {.file = *last};
  if (!config.weight.empty()) return find_weights(config.weight, config.cite("MODEL.WEIGHT"));
  throw InputError(
      "there are no weights to test.\nGive --ckpt, the OUTPUT_DIR of a training run, or MODEL.WEIGHT.");
}

/// Weights that carry no class names take them from the training set, or else from the test set.
Detector make_detector(const Config& config, at::Device device, const Checkpoint& weights,
                       std::span<const Dataset> test_sets) {
  if (!weights.classes.empty()) return {config, device, LabelMap(weights.classes), {}};
  const std::vector<Dataset> training = training_annotations_at_hand(config);
  const std::span<const Dataset> naming =
      training.empty() ? test_sets.first(1) : std::span(training);
  log::info("The weights name no classes; taking them in the order of {}",
            naming.front().file.string());
  return {config, device, LabelMap::from(naming), naming};
}

}  // namespace

void run_testing(const Config& config, const std::string& checkpoint) {
  const at::Device device = prepare_device(config.device, config.cite("MODEL.DEVICE"));
  if (config.datasets.test.empty()) {
    throw InputError("{} is empty.\nSet it to a COCO annotation file or a catalog name.",
                     config.cite("DATASETS.TEST"));
  }
  std::vector<Dataset> datasets = open_datasets(config, Split::kTest, IfAbsent::kFail);
  const WeightSource source = choose_weights(config, checkpoint);
  fetch_weights(source);
  Checkpoint weights = load_checkpoint(source.file);
  weights.optimizer.clear();

  const Detector detector = make_detector(config, device, weights, datasets);
  assign_weights(detector.parameters, std::move(weights.model), WeightUse::kWholeModel,
                 source.file);
  const Validator validator(config, detector, std::move(datasets));
  if (!config.output_dir.empty()) make_folder(fs::path(config.output_dir) / "inference");
  log::info("Testing on {}", describe(device));
  validator.run();
}

}  // namespace goshawk
