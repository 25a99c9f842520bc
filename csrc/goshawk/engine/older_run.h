#pragma once

#include <span>

#include "goshawk/engine/checkpoint_folder.h"
#include "goshawk/engine/training_state.h"

namespace goshawk {

/// If `saved` is a `.pth` that maskrcnn-benchmark or FreeAnchor wrote in training, gives it what
/// `resume` needs, and returns true: its step count and momentum, and the rest from `state`.
/// `listed_classes` are what its outputs stand for.
bool adopt_older_run(SavedCheckpoint& saved, const TrainingState& state,
                     std::span<const std::string> listed_classes);

}  // namespace goshawk
