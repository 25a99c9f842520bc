#pragma once

#include <filesystem>
#include <optional>

#include "goshawk/base/conventions.h"
#include "goshawk/structures/parameters.h"

// The config that a file of weights needs, though it holds none.

namespace goshawk {

/// Values as a user would write them, by config key.
using Settings = std::map<std::string, std::string>;

/// "R-50", if the tensors hold a ResNet of a known depth under our names, bare or in a detector.
std::optional<std::string> body_of(const NamedTensors& tensors);

/// The model that these tensors fill. They have our names. Throws InputError, with only the reason,
/// if they are no whole detector.
Settings architecture_of(const NamedTensors& tensors);

/// What no tensor shows, as the framework's published models have it.
Settings defaults_of(Conventions framework, const Settings& architecture);

/// For a bare ResNet of torchvision or timm; nothing for other tensors.
Settings settings_of_backbone(const NamedTensors& tensors);

/// What the config.yaml that a detectron2 run leaves beside its weights says of the model. Nothing
/// if `file` is not one.
Settings read_detectron2_config(const std::filesystem::path& file);

}  // namespace goshawk
