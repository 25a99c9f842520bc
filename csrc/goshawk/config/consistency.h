#pragma once

#include "goshawk/config/config.h"

namespace goshawk::config {

/// These throw InputError if keys that are each in range do not fit together: those that make up
/// the model, and all others.
void check_model(const Config& config);
void check_consistency(const Config& config);

/// Fills in the defaults that depend on the body, and the options that have no key.
void derive_settings(Config& config);

/// The part of `check_consistency` that reading images needs.
void check_pixel_range(const Config& config);

}  // namespace goshawk::config
