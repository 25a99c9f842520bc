#pragma once

#include "goshawk/config/config.h"

namespace goshawk::config {

/// A detection passes caps on proposals or candidates before it meets DETECTIONS_PER_IMG. Where a
/// layer raises that limit near a cap that it inherits, raises the caps too, and logs each change.
/// A cap that is set with the limit, or after it, stands, with a warning if it is the lower.
void follow_detection_limit(Config& config);

struct DetectionCap {
  std::string key;
  int value = 0;
};

/// The lowest of the limit and those caps.
DetectionCap tightest_cap(const ModelOptions& model);

}  // namespace goshawk::config
