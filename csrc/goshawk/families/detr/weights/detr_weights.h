#pragma once

#include "goshawk/structures/imported_weights.h"

namespace goshawk {

/// A DetrForObjectDetection of transformers, with the config.json beside it. Nothing for other
/// tensors.
std::optional<ImportedWeights> import_detr(const NamedTensors& tensors,
                                           const std::filesystem::path& file);

}  // namespace goshawk
