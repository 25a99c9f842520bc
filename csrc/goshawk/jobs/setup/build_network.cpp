#include "goshawk/jobs/setup/build_network.h"

#include "goshawk/annotations/keypoints.h"
#include "goshawk/base/error.h"
#include "goshawk/families/counts.h"
#include "goshawk/families/table.h"
#include "goshawk/jobs/setup/device_settings.h"
#include "goshawk/jobs/setup/model_size.h"
#include "goshawk/solver/schedule.h"
#include "goshawk/tasks/table.h"

namespace goshawk {

at::Device device_for(const Config& config, const Placement& placement) {
  return find_device(config.device, config.cite("MODEL.DEVICE"), placement);
}

ArithmeticOptions arithmetic_options(const Config& config) {
  return {.deterministic = config.deterministic, .allows_tf32 = config.allows_tf32};
}

ArithmeticOptions training_arithmetic_options(const Config& config) {
  ArithmeticOptions options = arithmetic_options(config);
  options.has_few_shapes = !config.input.padded_shapes.empty();
  return options;
}

Network build_network(Config config, at::Device device, ClassTable classes,
                      InitialWeights weights) {
  const bool is_random = weights == InitialWeights::kRandom;
  settle_dtype(config, device);
  if (!is_random) config.model.trains_batch_norm = false;  // so that it is folded
  PixelOptions& pixels = config.input.pixels;
  pixels.left_to_device = !device.is_cpu();
  default_keypoint_count(config, most_keypoints(classes.classes()));
  const std::shared_ptr<const Task> task = make_task(config);
  if (config.input.tile_side > 0) task->require_tiles_allowed();
  const int outputs =
      task->learns_classes() ? label_count(config).value_or(classes.size()) : classes.size();
  TORCH_CHECK(outputs >= classes.size(), "build_network: ", outputs, " outputs for ",
              classes.size(), " labels");
  // Training has a gradient and at least one tensor of the optimiser for each weight.
  require_room_for_model(config, outputs, device, is_random ? 3 : 1);

  Network network{
      .device = device,
      .uploader = {device, ops::pixel_scale(pixels.mean, pixels.deviation, pixels.bgr255)},
      .task = task,
      .labels = std::move(classes),
      .outputs = outputs,
      .parameters = {device, is_random ? std::optional<uint64_t>(config.seed) : std::nullopt}};
  network.model = family_of(config).build(Scope(network.parameters), config, outputs);
  network.size_divisibility = task->size_divisibility(network.model->size_divisibility());
  return network;
}

TrainingBatchOptions training_batch_options(const Config& config, int size_divisibility,
                                            const Placement& placement) {
  return {.batch_size = config.solver.batch_size,
          .size_divisibility = size_divisibility,
          .group_by_aspect_ratio = config.loader.group_by_aspect_ratio,
          .repeat_threshold = config.loader.repeat_threshold,
          .drop_empty_images = config.datasets.drop_empty_images,
          .max_unreadable = config.datasets.max_unreadable,
          .seed = static_cast<uint64_t>(config.seed),
          .rank = placement.rank,
          .ranks = placement.size};
}

std::unique_ptr<TrainingBatches> build_training_batches(const Config& config,
                                                        const Network& network,
                                                        std::span<const Dataset> datasets,
                                                        const Placement& placement) {
  auto batches = std::make_unique<TrainingBatches>(
      datasets, network.labels, network.task->training_pipeline(),
      training_batch_options(config, network.size_divisibility, placement));
  SolverOptions solver = config.solver;
  resolve_epochs(solver, batches->images());
  batches->set_run_length(solver.schedule.max_iter);
  return batches;
}

TrainingState build_training_state(const Config& config, const Network& network) {
  return {network, config.solver, config.model.dtype, to_yaml(config)};
}

ValidatorOptions validator_options(const Config& config, const Task& task, int ranks,
                                   bool with_losses) {
  return {.inference = {.batch_limit = config.test.batch_of_rank(ranks),
                        .workers = config.loader.workers,
                        .max_unreadable = config.datasets.max_unreadable,
                        .losses = with_losses && config.input.tile_side == 0},
          .expected = {config.test, config.cite("TEST.EXPECTED_RESULTS"), task.eval_types()},
          .pictures = config.test.pictures,
          .pixel_range = config.input.pixel_range};
}

}  // namespace goshawk
