#pragma once

#include <filesystem>

#include "goshawk/base/conventions.h"
#include "goshawk/structures/parameters.h"

// Weights of other frameworks, to and from our names and order of classes.

namespace goshawk {

/// What batch norm adds to the variance in detectron2 and torchvision.
constexpr double kUsualEpsilon = 1e-5;

struct ImportedWeights {
  NamedTensors tensors;
  std::string settings;  // those that they need, in lines of "KEY: value"
};

/// That of a detector, by its names. Ours are maskrcnn-benchmark's.
Conventions framework_of(const NamedTensors& tensors);

/// Tensors that have our names already come back as they are. Throws
/// InputError, naming `file`, for a detector that Goshawk has no model for.
ImportedWeights import_weights(NamedTensors tensors, const std::filesystem::path& file);

/// A whole detector's tensors for detectron2 or torchvision. Throws InputError, with only the
/// reason, for a layer that the framework has no place for. In torchvision's RetinaNet the first
/// class gets the label 1, unless `counts_from_zero`.
NamedTensors export_weights(NamedTensors tensors, Conventions framework,
                            bool counts_from_zero = false);

}  // namespace goshawk
