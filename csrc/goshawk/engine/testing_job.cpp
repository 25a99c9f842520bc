#include "goshawk/engine/testing_job.h"

#include "goshawk/annotations/catalog.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/engine/checkpoint_folder.h"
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

}  // namespace

void run_testing(const Config& config, const std::string& checkpoint) {
  const at::Device device = prepare_device(config.device, config.cite("MODEL.DEVICE"));
  if (config.datasets.test.empty()) {
    throw InputError(
        "{} is empty.\nSet it to an annotation file, a data set's folder or a catalog name.",
        config.cite("DATASETS.TEST"));
  }
  for (const std::string& entry : config.datasets.test)  // before a long download
    find_dataset(entry, Purpose::kValidate, config.cite("DATASETS.TEST"));
  const WeightSource source = choose_weights(config, checkpoint);
  fetch_weights(source);
  Checkpoint weights = load_checkpoint(source.file);
  weights.optimizer.clear();

  RunData data = open_test_data(config, LabelMap(weights.classes, weights.class_choice));
  const Detector detector(config, device, data.labels);
  assign_weights(detector.parameters, std::move(weights.model), WeightUse::kWholeModel,
                 source.file);
  const Validator validator(config, detector, std::move(data.validation), /*with_losses=*/false);
  if (!config.output_dir.empty()) make_folder(fs::path(config.output_dir) / "inference");
  log::info("Testing on {}", describe(device));
  validator.run(Validator::Files::kRequired);
}

}  // namespace goshawk
