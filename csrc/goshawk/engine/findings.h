#pragma once

#include "goshawk/engine/inference.h"
#include "goshawk/report/records.h"

namespace goshawk {

// Where a model goes wrong on a data set. Both give `record` its diagnosis and its worst images.

void diagnose_detections(const Dataset& dataset, const Inference& inference,
                         const InputOptions& input, ValidationRecord& record);

/// Reads every label image again, to count the pixels.
void diagnose_label_maps(const Dataset& dataset, const Inference& inference,
                         const InputOptions& input, ValidationRecord& record);

}  // namespace goshawk
