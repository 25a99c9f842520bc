#pragma once

#include "goshawk/jobs/fitting/fitting.h"

namespace goshawk {

/// The largest batch that suits GPUs of `bytes` each and the number of images, with its learning
/// rate. On a CPU, where `bytes` is 0, it only becomes a multiple of the ranks.
void fit_batch(Fitting& fitting, size_t bytes, int ranks);

/// Freezes batch norm that the weights would have train, if the batch, or the part of it that the
/// GPUs hold at once, is too small for that.
void fit_batch_norm(Fitting& fitting, size_t bytes, int ranks);

/// Makes mosaics rarer where the images are so large that decoding would outlast a step.
void fit_mosaics(Fitting& fitting);

/// Enough iterations to see every part of the images in each of the recipe's epochs, and no fewer
/// than SOLVER.MIN_ITER.
void fit_schedule(Fitting& fitting);

}  // namespace goshawk
