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

void run_testing(const Config& config, const std::string& checkpoint, Ranks& ranks) {
  const at::Device device = agree_and_prepare_device(ranks, "test_net", config);
  if (config.datasets.test.empty()) {
    throw InputError(
        "{} is empty.\nSet it to an annotation file, a data set's folder or a catalog name.",
        config.cite("DATASETS.TEST"));
  }
  for (const std::string& entry : config.datasets.test)  // before a long download
    find_dataset(entry, Purpose::kValidate, config.cite("DATASETS.TEST"));

  const Doing doing("reading the weights and the data", Pace::kStarting);
  SavedCheckpoint weights;
  const Checkpoint about = unpack_metadata(ranks.from_leader([&] {
    const WeightSource source = choose_weights(config, checkpoint);
    fetch_weights(source);
    weights = {.file = source.file, .content = load_checkpoint(source.file)};
    weights.content.optimizer.clear();
    return pack_metadata(weights.content);
  }));
  RunData data = open_test_data(config, LabelMap(about.classes, about.class_choice));
  require_same_data(ranks, data);
  const Detector detector(config, device, data.labels, Detector::Weights::kToBeLoaded);
  if (ranks.leads()) {
    assign_weights(detector.parameters, std::move(weights.content.model), WeightUse::kWholeModel,
                   weights.file);
    if (!config.output_dir.empty()) make_folder(fs::path(config.output_dir) / "inference");
  }
  ranks.broadcast(detector.parameters.values());
  log::info("Testing on {}", describe(device, ranks.size()));
  Validator(config, detector, ranks, std::move(data.validation), /*with_losses=*/false)
      .run(Validator::Files::kRequired);
}

}  // namespace goshawk
