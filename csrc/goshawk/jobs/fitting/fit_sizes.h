#pragma once

#include "goshawk/jobs/fitting/fitting.h"

namespace goshawk {

/// Sizes at which the small objects are large enough. There must be at least one object.
///
/// Training then sees crops, if whole images would cost more than the recipe's own size. It sees
/// slices if the objects are tiny in huge images, or small for the model's only feature map.
void fit_sizes(Fitting& fitting, bool is_on_cpu, bool has_trained_anchors);

}  // namespace goshawk
