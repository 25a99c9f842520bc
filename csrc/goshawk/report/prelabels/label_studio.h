#pragma once

#include "goshawk/annotations/dataset.h"

namespace goshawk {

/// Tasks that have the set's objects as predictions. An image is served as a local file, under
/// `folder` in Label Studio's document root.
std::string label_studio_tasks(const Dataset& dataset, const std::string& folder);

/// The labelling interface that those predictions are for.
std::string label_studio_interface(const Dataset& dataset);

}  // namespace goshawk
