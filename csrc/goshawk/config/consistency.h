#pragma once

#include "goshawk/config/config.h"

namespace goshawk::config {

/// Throws InputError if keys that are each in range do not fit together.
void check_consistency(const Config& config);

/// Gives the R-CNN's anchors the pyramid's strides, unless the config sets some, and fills in the
/// options that have no key.
void derive_settings(Config& config);

/// The part of `check_consistency` that needs no model.
void check_pixel_range(const Config& config);

}  // namespace goshawk::config
