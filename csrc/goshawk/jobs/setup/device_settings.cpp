#include "goshawk/jobs/setup/device_settings.h"

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"
#include "goshawk/data/loading/padded_shapes.h"
#include "goshawk/families/table.h"
#include "goshawk/jobs/setup/build_network.h"
#include "goshawk/modeling/backbones/table.h"
#include "goshawk/ops/runtime/system.h"
#include "goshawk/tasks/table.h"

namespace goshawk {
namespace {

constexpr int kFirstWithBFloat16 = 80;

/// Any other device is taken for a recent card of the usual size.
ops::Gpu gpu_of(at::Device device) {
  if (device.is_cuda()) return ops::System::here().gpus.at(device.index());
  return {.capability = kFirstWithBFloat16, .bytes = size_t{16} << 30};
}

std::vector<std::vector<double>> shapes_for(const Config& config, std::span<const Dataset> training,
                                            const ClassTable& labels) {
  constexpr int kBatchesLookedAt = 200;
  constexpr int kFpnDivisibility = 32;
  const log::Silence silence;
  const auto task = make_task(config);
  const TrainingBatches batches(
      training, labels, task->training_pipeline(),
      training_batch_options(config, task->size_divisibility(kFpnDivisibility)));
  std::vector<cv::Size> canvases(kBatchesLookedAt);
  cv::Size largest = batches.largest_canvas();
  for (int64_t index = 0; cv::Size& canvas : canvases) {
    canvas = batches.canvas_of(index++);
    largest = {std::max(largest.width, canvas.width), std::max(largest.height, canvas.height)};
  }
  std::vector<std::vector<double>> shapes;
  for (const cv::Size2d shape : choose_padded_shapes(canvases, largest))
    shapes.push_back({shape.height, shape.width});
  return shapes;
}

}  // namespace

const char* dtype_for_capability(int capability) {
  return capability >= kFirstWithBFloat16 ? "bfloat16" : "float16";
}

void settle_dtype(Config& config, at::Device device, const Ranks& ranks) {
  const ops::Gpu gpu = gpu_of(device);
  std::string& dtype = config.model.dtype;
  if (dtype.empty()) {
    const auto oldest = static_cast<int>(-ranks.all_reduce_max(-gpu.capability));
    dtype = device.is_cpu() ? "float32" : dtype_for_capability(oldest);
  }
  if (dtype == "bfloat16" && gpu.capability < kFirstWithBFloat16)
    throw InputError("{} is bfloat16, which the {} lacks.\nSet it to float16.",
                     config.cite("DTYPE"), gpu.name);
}

void settle_training_dtype(Config& config, at::Device device, const Ranks& ranks,
                           const Checkpoint& resumed) {
  if (std::string& dtype = config.model.dtype; dtype.empty()) {
    if (device.is_cpu() && config.fits_to_data && family_of(config).prefers_bfloat16_on_cpu() &&
        ranks.all_reduce_max(ops::cpu_has_bfloat16() ? 0 : 1) == 0)
      dtype = "bfloat16";
    const std::string stated = values_in(resumed.config)["DTYPE"];
    for (const char* known : {"float32", "bfloat16", "float16"}) {
      if (stated != json_string(known) && resumed.dtype != known) continue;
      dtype = known;
      config.model.dtype_is_auto = stated != json_string(known);
      config.origins["DTYPE"] = "the run that is resumed";
    }
  }
  settle_dtype(config, device, ranks);
}

void settle_shapes(Config& config, at::Device device, std::span<const Dataset> training,
                   const ClassTable& labels) {
  if (device.is_cpu()) return;
  InputOptions& input = config.input;
  if (input.padded_shapes_are_auto && !training.empty() && !input.is_square())
    input.padded_shapes = shapes_for(config, training, labels);
  if (!config.model.cuda_graphs_are_auto) return;
  const BackboneType* const backbone = find_backbone_type(config);
  config.model.cuda_graphs =
      !input.padded_shapes.empty() && backbone != nullptr && backbone->can_be_replayed(config);
}

size_t gpu_bytes(at::Device device, const Ranks& ranks) {
  return device.is_cpu() ? 0 : -ranks.all_reduce_max(-static_cast<int64_t>(gpu_of(device).bytes));
}

}  // namespace goshawk
