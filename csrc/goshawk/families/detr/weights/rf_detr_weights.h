#pragma once

#include "goshawk/config/config.h"
#include "goshawk/families/exported_weights.h"
#include "goshawk/structures/imported_weights.h"

namespace goshawk {

/// A checkpoint of rfdetr, or its form on the Hugging Face hub. Nothing for other tensors.
std::optional<ImportedWeights> import_rf_detr(const NamedTensors& tensors,
                                              const std::filesystem::path& file);

/// A checkpoint that rfdetr's `from_checkpoint` reads.
ExportedWeights export_rf_detr(const ExportRequest& request, const Config& config);

}  // namespace goshawk
