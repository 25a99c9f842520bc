#pragma once

#include "goshawk/base/conventions.h"
#include "goshawk/structures/parameters.h"

namespace goshawk {

/// The framework that saved a detector, by the names of its tensors. Goshawk's names are
/// maskrcnn-benchmark's, which is also the answer for tensors that are no detector.
Conventions framework_of(const NamedTensors& tensors);

/// Whether the tensors are of a detector that, on the Hugging Face hub, has a config.json beside
/// it.
bool has_hub_config(const NamedTensors& tensors);

}  // namespace goshawk
