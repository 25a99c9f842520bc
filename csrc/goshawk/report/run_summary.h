#pragma once

#include <filesystem>
#include "goshawk/report/records.h"

namespace goshawk {

/// The main scores of a validation, and those of each class, in a few lines.
std::string score_summary(const ValidationRecord& record);

/// What a run ends with. `scores` are those of its best weights, and may be empty.
std::string run_summary(const std::string& scores, const std::filesystem::path& folder,
                        const std::filesystem::path& report);

}  // namespace goshawk
