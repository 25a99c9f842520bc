#pragma once

#include <set>

#include "goshawk/annotations/source.h"

// The names and ids under which data sets are written in another format.

namespace goshawk {

/// Gives the sets distinct names that suit a file, and that say what each is for if its source
/// does.
void name_sets(std::vector<Dataset>& sets, const std::vector<DatasetSource>& sources);

/// Gives every set the classes of all, without placeholders. They keep their ids where COCO files
/// agree on them, and otherwise count from 1. Throws InputError if there is no class, or the sets
/// disagree on the keypoints of one.
void share_categories(std::vector<Dataset>& sets);

/// Names for images in one folder. No two have one stem on any system, since that names their
/// labels.
class ImageNames {
 public:
  std::filesystem::path take(const std::filesystem::path& wanted);

 private:
  std::set<std::string> stems_;
  std::map<std::string, int> last_numbers_;
};

}  // namespace goshawk
