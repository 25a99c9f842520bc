#pragma once

#include "goshawk/report/html.h"
#include "goshawk/report/records.h"

namespace goshawk {

/// The curves and the guards' events in the lines of metrics.jsonl; nothing if there are none.
Html training_section(const std::string& metrics);

/// The scores on one data set, and where they were lost.
Html validation_section(const ValidationRecord& record);

/// What that is for label maps.
Html label_map_section(const ValidationRecord& record);

}  // namespace goshawk
