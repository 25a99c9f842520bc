#pragma once

#include "goshawk/annotations/dataset.h"
#include "goshawk/config/config.h"

namespace goshawk {

enum class Split { kTrain, kTest };

/// What to do about a catalog name whose files are not on this machine.
enum class IfAbsent { kFail, kSkip };

/// Opens and checks the data sets of DATASETS.TRAIN or DATASETS.TEST.
std::vector<Dataset> open_datasets(const Config& config, Split split, IfAbsent if_absent);

/// The annotations of the training sets, or nothing unless all are at hand. No image is looked for.
std::vector<Dataset> training_annotations_at_hand(const Config& config);

}  // namespace goshawk
