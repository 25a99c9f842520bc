#pragma once

#include <memory>

#include "goshawk/config/options.h"
#include "goshawk/modeling/model.h"
#include "goshawk/structures/parameters.h"

namespace goshawk {

/// Builds the model that the options name, for `classes` classes with the background. Its tensors
/// are added to `parameters`, at their initial values.
std::unique_ptr<Model> build_model(const ModelOptions& options, int classes,
                                   Parameters& parameters);

/// Such as "Mask R-CNN".
std::string model_name(const ModelOptions& options);

}  // namespace goshawk
