#pragma once

#include "goshawk/annotations/problems.h"
#include "goshawk/base/files.h"

namespace goshawk {

constexpr int kMaxFolderDepth = 6;

/// Whether it is named as a picture that is not decoded, such as HEIC.
bool is_other_picture(const fs::path& file);

/// Throws InputError if the folder is there, but what it holds cannot be reached.
void require_listable(const fs::path& folder);

/// What a folder and the folders in it hold, and what could not be looked at.
struct FolderWalk {
  std::vector<fs::path> files;
  std::vector<fs::path> too_deep;
  std::vector<fs::path> unlistable;
  std::vector<fs::path> broken_links;

  /// The files that are named as images.
  std::vector<fs::path> images() const;

  /// Counts what was passed over, with the pictures that are not decoded. Throws InputError for a
  /// folder that cannot be listed.
  void account_for_skipped(Problems& problems) const;
};

FolderWalk walk_folder(const fs::path& folder, int depth = kMaxFolderDepth);

}  // namespace goshawk
