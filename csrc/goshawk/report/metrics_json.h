#pragma once

#include <string>
#include "goshawk/report/records.h"

namespace goshawk {

/// The lines of metrics.jsonl, each with its line break.
std::string step_line(const StepRecord& step);
std::string validation_line(int64_t iteration, const ValidationRecord& validation);

/// The numbers of those lines but the iteration, as "train/name" and "SET/name".
std::vector<NamedValue> scalars_of(const StepRecord& step);
std::vector<NamedValue> scalars_of(const ValidationRecord& validation);

/// metrics.json: the figures, the AP or IoU of each class, the interval and the errors' costs.
std::string scores_json(const ValidationRecord& validation);

}  // namespace goshawk
