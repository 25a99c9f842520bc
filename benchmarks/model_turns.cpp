// Goshawk's side of compare_models.py and compare_recipes.py. For each line on standard input it
// takes the next image, and prints the seconds that it took. After them come the floating-point
// operations of a step, or the number of masks that it found. The random weights are set as in
// peer_turns.py.

#include <iostream>

#include "goshawk/base/log.h"
#include "goshawk/base/program.h"
#include "goshawk/base/stopwatch.h"
#include "goshawk/engine/evaluation/inference.h"
#include "goshawk/engine/training/gradients.h"
#include "goshawk/engine/training/training_state.h"
#include "goshawk/families/load_config.h"
#include "goshawk/jobs/fitting/fit_recipe.h"
#include "goshawk/jobs/process.h"
#include "goshawk/jobs/runs/start.h"
#include "goshawk/jobs/setup/build_network.h"
#include "goshawk/jobs/setup/run_data.h"
#include "goshawk/ops/conv/weight_cache.h"
#include "goshawk/ops/gemm/gemm.h"
#include "goshawk/weights/formats/safetensors.h"

namespace goshawk {
namespace {

void set_weights(const Parameters& parameters, bool favours_three_classes) {
  const at::NoGradGuard no_gradient;
  for (const auto& [name, value, role, tags] : parameters.all()) {
    if (name.ends_with("bn3.weight")) value.fill_(0.1);
    if (!favours_three_classes) continue;
    if (name.ends_with("cls_score.weight")) value.mul_(0.1);
    if (name.ends_with("cls_score.bias")) value.slice(0, 1, 4).fill_(4);
  }
}

template <typename Work>
void answer_each_line(size_t inputs, const Work& work) {
  size_t turn = 0;
  for (std::string line; std::getline(std::cin, line); ++turn) {
    const Stopwatch watch;
    const int64_t result = work(turn % inputs);
    std::cout << watch.seconds() << ' ' << result << '\n' << std::flush;
  }
}

void take_steps(const Config& config, TrainingState& state, std::span<const Batch> batches) {
  SingleRank ranks;
  answer_each_line(batches.size(), [&](size_t index) {
    const int64_t before = ops::flop_count();
    const Gradients found =
        compute_gradients(*state.network.model, *state.optimizer, ranks, batches[index]);
    if (!state.guard.admits(found.losses.front().value, found.norm, /*has_objects=*/true))
      throw DivergenceError("the step was skipped, and so cut short");
    state.optimizer->step(config.solver.schedule.base_lr, ++state.iteration, found.norm_on_device);
    found.statistics.commit();
    state.average.add(state.iteration);
    return ops::flop_count() - before;
  });
}

std::vector<Batch> first_batches(const Config& config, const RunData& data,
                                 const Network& network) {
  constexpr int kBatches = 5;
  std::vector<Batch> batches(kBatches);
  const auto loader = build_training_batches(config, network, data.training);
  for (int64_t index = 0; Batch& batch : batches) batch = network.upload((*loader)(index++));
  return batches;
}

void train(const Config& config, const RunData& data, const Network& network) {
  TrainingState state = build_training_state(config, network);
  take_steps(config, state, first_batches(config, data, network));
}

/// Starts from the recipe's weights, and fits it to the data. The batches are left in OUTPUT_DIR
/// for the peer, and the first answer gives the shape of the first.
void train_recipe(Config config, at::Device device) {
  Start start = read_start(config, nullptr, /*may_download=*/true, {});
  const RunData data = open_training_data(config);
  fit_recipe(config, data.training, {.trained_with = start.metadata.config});
  const Network network = build_network(config, device, data.labels);
  TrainingState state = build_training_state(config, network);
  load_start(state, config, std::move(start), data);
  const std::vector<Batch> batches = first_batches(config, data, network);
  for (int index = 0; const Batch& batch : batches) {
    write_safetensors(fmt::format("{}/batch_{}.safetensors", config.output_dir, index++),
                      {.tensors = {{"images", batch.images},
                                   {"sizes", batch.sizes},
                                   {"corners", batch.objects.boxes.corners},
                                   {"labels", batch.objects.labels}}});
  }
  const Tensor& images = batches.front().images;
  std::cin.ignore();
  print_result(fmt::format("0 {} {} {}\n", images.size(0), images.size(2), images.size(3)));
  take_steps(config, state, batches);
}

/// Each test set is one image. The weights are left in OUTPUT_DIR.
void detect(const Config& config, const RunData& data, const Network& network) {
  Checkpoint weights = build_training_state(config, network).snapshot();
  weights.optimizer.clear();
  save_checkpoint(std::filesystem::path(config.output_dir) / "goshawk.safetensors", weights);
  const Ranks alone;
  const ops::WeightCache cache;
  answer_each_line(data.validation.size(), [&](size_t index) {
    const Inference found = predict_all(network, data.validation[index], {}, alone);
    return std::ssize(found.predictions.objects);
  });
}

}  // namespace
}  // namespace goshawk

int main(int argc, char** argv) {
  using namespace goshawk;
  return run_program([&] {
    if (argc < 3) throw InputError("usage: model_turns train|recipe|detect CONFIG [KEY VALUE ...]");
    set_up_process();
    log::mute(/*rank=*/1);  // the table is all that is shown
    const bool detects = std::string_view(argv[1]) == "detect";
    Config config = load_config(argv[2], std::vector<std::string>(argv + 3, argv + argc));
    const at::Device device = device_for(config);
    const DeviceScope scope(device, arithmetic_options(config));
    if (std::string_view(argv[1]) == "recipe") {
      train_recipe(config, device);
      return 0;
    }
    const RunData data = open_training_data(config, /*validates=*/detects);
    const Network network = build_network(config, device, data.labels);
    set_weights(network.parameters, detects);
    (detects ? detect : train)(config, data, network);
    return 0;
  });
}
