#pragma once

#include "goshawk/annotations/source.h"

namespace goshawk {

/// The subsets of a project's images, sorted; none for a task or a job.
std::vector<std::string> cvat_subsets(const std::filesystem::path& file);

/// Reads the XML of "CVAT for images 1.1". The categories are in the order of its labels, with ids
/// from 1. Images are not looked for.
Dataset read_cvat(const DatasetSource& source);

}  // namespace goshawk
