// first_step FILE CONFIG [KEY VALUE ...]: writes the first batch of a run to a safetensors file,
// with its losses and gradients.

#include "goshawk/engine/training/gradients.h"
#include "goshawk/families/load_config.h"
#include "goshawk/jobs/runs/start.h"
#include "goshawk/jobs/setup/build_network.h"
#include "goshawk/jobs/setup/run_data.h"
#include "goshawk/ops/roi/mask_targets.h"
#include "goshawk/weights/formats/safetensors.h"

namespace goshawk {
namespace {

void write_first_step(const fs::path& output, Config config) {
  Start start = read_start(config, nullptr, /*may_download=*/true, {});
  const RunData data = open_training_data(config);
  const Network network = build_network(config, at::kCPU, data.labels);
  TrainingState state = build_training_state(config, network);
  load_start(state, config, std::move(start), data);
  const Batch batch = (*build_training_batches(config, network, data.training, {}))(0);
  batch.seeds.fill_(1);  // rfdetr matches all images at the same points

  const Objects& objects = batch.objects;
  NamedTensors all = {{"images", batch.images},
                      {"sizes", batch.sizes},
                      {"corners", objects.boxes.corners},
                      {"labels", objects.labels}};
  if (config.model.masks) {
    const Tensor whole =
        at::cat({0 * batch.sizes, batch.sizes}, 1).unsqueeze(1).expand_as(objects.boxes.corners);
    const Tensor slots = at::where(objects.labels > 0, at::arange(objects.labels.size(1)), -1);
    all["masks"] =
        ops::mask_targets(whole, slots, objects, static_cast<int>(batch.images.size(2))).masks;
  }
  SingleRank alone;
  for (const auto& [name, value] :
       compute_gradients(*network.model, *state.optimizer, alone, batch, {}).losses)
    all[name] = at::scalar_tensor(value);
  for (const Parameter& parameter : network.parameters.trainable())
    all["gradient/" + parameter.name] = parameter.value.grad();
  write_safetensors(output, {.tensors = all});
}

}  // namespace
}  // namespace goshawk

int main(int count, char** words) try {
  const std::vector<std::string> overrides(words + 3, words + count);
  goshawk::write_first_step(words[1], goshawk::load_config(words[2], overrides));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
