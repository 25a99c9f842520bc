#pragma once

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

/// For a bare ResNet that had detectron2's names, and now has torchvision's.
Settings settings_of_converted_backbone(const NamedTensors& tensors);

/// For the ImageNet weights of a Caffe2 `.pkl`; nothing for other tensors.
Settings settings_of_caffe2_backbone(const NamedTensors& tensors);

}  // namespace goshawk
