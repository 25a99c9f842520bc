#pragma once

#include "goshawk/config/config.h"

namespace goshawk::config {

/// Throws InputError if keys that are each in range do not fit together.
void check_consistency(const Config& config);

/// The part of that which needs no model.
void check_pixel_range(const Config& config);

}  // namespace goshawk::config
