#include "goshawk/annotations/image_paths.h"

#include <algorithm>
#include <optional>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

std::optional<fs::path> find_file(std::string name, const std::vector<fs::path>& folders) {
  std::ranges::replace(name, '\\', '/');
  for (const fs::path& folder : folders) {
    std::error_code absent;
    if (fs::is_regular_file(folder / name, absent)) return folder / name;
  }
  return std::nullopt;
}

}  // namespace

std::vector<fs::path> usual_image_folders(const fs::path& annotations) {
  const fs::path beside = fs::absolute(annotations).parent_path();
  const std::string stem = annotations.stem();
  std::string split = stem.substr(stem.rfind('_') + 1);  // instances_val2017 has val2017
  if (split == "minival2014" || split == "valminusminival2014") split = "val2014";

  std::vector<fs::path> folders;
  for (const fs::path& root : {beside, beside.parent_path()}) {
    for (const fs::path& folder :
         {root, root / stem, root / split, root / "images" / stem, root / "images" / split,
          root / split / "images", root / "images", root / "JPEGImages", root / "data"}) {
      if (is_present(folder) && std::ranges::count(folders, folder) == 0) folders.push_back(folder);
    }
  }
  return folders;
}

void locate_images(Dataset& dataset, const std::vector<fs::path>& folders) {
  std::vector<std::string> missing;
  for (Image& image : dataset.images) {
    if (const auto path = find_file(image.file, folders)) {
      image.file = *path;
    } else {
      missing.push_back(fmt::format("\"{}\" (image {})", excerpt(image.file), image.id.json()));
    }
  }
  if (missing.empty()) return;
  const std::vector<std::string> places(folders.begin(), folders.end());
  throw InputError(
      "{}: {} of its {} images cannot be found: {}.\nLooked in {}.\nPut them in one of those folders, or correct \"file_name\".",
      dataset.file.string(), missing.size(), dataset.images.size(), listed(missing, 3),
      listed(places));
}

}  // namespace goshawk
