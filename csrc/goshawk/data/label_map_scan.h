#pragma once

#include "goshawk/annotations/dataset.h"
#include "goshawk/config/options.h"

namespace goshawk {

/// Decodes every label image of a list of pairs, and gives the data set its categories, sizes and
/// objects. Throws InputError, as soon as it is met, for a value that is no class.
void scan_label_maps(Dataset& dataset, const DatasetOptions& options);

}  // namespace goshawk
