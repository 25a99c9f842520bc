#pragma once

#include "goshawk/annotations/class_table.h"
#include "goshawk/config/config.h"
#include "goshawk/distributed/collectives/ranks.h"
#include "goshawk/engine/checkpoints/checkpoint.h"

// Settles the keys that a config leaves at "auto", for the device that it runs on. They are
// saved as "auto", since another device may need other values.

namespace goshawk {

/// What DTYPE auto means on a GPU of this compute capability, such as 90 for 9.0.
const char* dtype_for_capability(int capability);

/// Settles DTYPE for the oldest device of any rank. Throws InputError if the device lacks the
/// precision.
void settle_dtype(Config& config, at::Device device, const Ranks& ranks = {});

/// The same for training, where a recipe may take a CPU's bfloat16. If a run is being `resumed`,
/// its precision stands.
void settle_training_dtype(Config& config, at::Device device, const Ranks& ranks,
                           const Checkpoint& resumed);

/// Settles INPUT.PAD_TO_SHAPES and MODEL.CUDA_GRAPHS.
void settle_shapes(Config& config, at::Device device, std::span<const Dataset> training,
                   const ClassTable& labels);

/// The memory of the smallest GPU of any rank; 0 on a CPU.
size_t gpu_bytes(at::Device device, const Ranks& ranks);

}  // namespace goshawk
