#pragma once

#include "goshawk/jobs/fitting/fitting.h"

namespace goshawk {

// The choices that follow from the objects. There must be at least one.

/// Anchors for the objects at the sizes that were chosen.
void fit_anchors(Fitting& fitting);

/// The anchors of the config that a model was `trained_with`, where it names them.
void keep_trained_anchors(Fitting& fitting, const std::string& trained_with);

/// A limit on the detections, and caps on the proposals, that the most crowded image fits in.
void fit_caps(Fitting& fitting);

}  // namespace goshawk
