#pragma once

#include "goshawk/annotations/results.h"
#include "goshawk/engine/detector.h"
#include "goshawk/report/records.h"

namespace goshawk {

struct InferenceOptions {
  InputOptions input;
  int batch_limit = 1;
  int workers = 0;
  int max_unreadable = 0;
  bool losses = false;  // measure them too
  bool masks = false;
};

struct Inference {
  std::vector<Result> results;
  std::vector<int> images;         // those that could be decoded, in order
  std::vector<NamedValue> losses;  // means over the images
};

/// Runs the detector on every image. Returns its detections by image, best first, in the data set's
/// own pixels and categories; those of a class that the data set does not list are left out.
Inference detect_all(const Detector& detector, const Dataset& dataset,
                     const InferenceOptions& options);

}  // namespace goshawk
