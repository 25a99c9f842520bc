#pragma once

#include "goshawk/report/html.h"

namespace goshawk {

/// The curves and the guards' events in the lines of metrics.jsonl; nothing if there are none.
Html training_section(const std::string& metrics);

/// The curve of one figure in those lines: of training, or else of one of the validation sets.
std::vector<cv::Point2d> curve_in(const std::string& metrics, const std::string& key);

}  // namespace goshawk
