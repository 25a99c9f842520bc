#pragma once

#include <cstdint>

#include "goshawk/config/options.h"

namespace goshawk {

/// The learning rate once `done` updates have been made. It depends on nothing else, so a resumed
/// run follows the config as it is now.
double learning_rate(const ScheduleOptions& options, int64_t done);

/// The share of that rate which the warm-up allows.
double warmup_factor(const ScheduleOptions& options, int64_t done);

/// Turns what is given in epochs into updates, for a training set of this many images.
void resolve_epochs(SolverOptions& solver, int64_t images);

}  // namespace goshawk
