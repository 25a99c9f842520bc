#pragma once

#include "goshawk/engine/datasets.h"

namespace goshawk {

/// As `open_training_data`, but first settles what the config leaves to the data: label images of
/// 255 and one other value are a binary mask, in which 255 is a class and is not ignored.
RunData settle_training_data(Config& config, bool validates, IfAbsent if_absent);

}  // namespace goshawk
