#pragma once

#include <filesystem>
#include <optional>

#include "goshawk/annotations/format.h"

// Which tool wrote a file, going by its first 64 KiB. A file that is damaged or cannot be read
// counts as COCO or VOC, whose readers say what is wrong.

namespace goshawk {

/// Nothing for JSON that is plainly no annotation file, such as an exporter's notes.
std::optional<Format> json_format_of(const std::filesystem::path& file);

/// Nothing for XML that is neither VOC's nor CVAT's.
std::optional<Format> xml_format_of(const std::filesystem::path& file);

}  // namespace goshawk
