#pragma once

#include "goshawk/annotations/problems.h"
#include "goshawk/base/files.h"

// The paths in a YOLO export are often those of the machine that made it. A folder that is here
// stands in for a missing one only if the whole data set has plainly moved.

namespace goshawk {

struct YoloPath {
  std::string stated;
  std::string cited;      // where it is stated
  bool optional = false;  // its split is left out if it is missing
  fs::path found;         // may not be there
};

/// Fills in `found` for the splits' entries in `file`, a data.yaml whose `path:` is `stated_root`.
/// Counts each folder that stands in for another. Throws InputError if that is in doubt.
void find_yolo_paths(const fs::path& file, const std::string& stated_root,
                     std::vector<YoloPath>& paths, Problems& problems);

/// Likewise throws if only some of these lists name their images in a missing folder.
void require_lists_of_one_origin(const std::vector<fs::path>& lists, const fs::path& root);

}  // namespace goshawk
