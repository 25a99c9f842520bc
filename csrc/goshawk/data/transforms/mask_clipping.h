#pragma once

#include <opencv2/core/types.hpp>

#include "goshawk/structures/instance_mask.h"

namespace goshawk {

/// Removes what lies outside an input of `size`. A bitmap keeps the pixels that are partly inside.
void clip(InstanceMask& mask, cv::Size size);

}  // namespace goshawk
