#pragma once

#include "goshawk/modeling/backbones/backbone_type.h"
#include "goshawk/modeling/backbones/vit.h"

namespace goshawk {

const BackboneType& vit_type();

/// Those that follow from the shapes of a ViT whose names start with `prefix`. Throws InputError,
/// naming `file`, for a kind that Goshawk lacks.
Settings vit_settings(const NamedTensors& tensors, const std::string& prefix,
                      const std::filesystem::path& file);

}  // namespace goshawk
