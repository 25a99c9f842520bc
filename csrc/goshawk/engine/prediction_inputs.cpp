#include "goshawk/engine/prediction_inputs.h"

#include <set>

#include "goshawk/annotations/image_paths.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/report/video.h"

namespace goshawk {
namespace {

class Search {
 public:
  explicit Search(fs::path overlays)
      : overlays_(std::move(overlays)), seen_{fs::weakly_canonical(fs::absolute(overlays_))} {}

  void add_file(const fs::path& file, const fs::path& relative) {
    const bool is_video = has_video_extension(file);
    const std::string stem = fs::path(relative).replace_extension();
    const char* const extension = is_video ? ".mp4" : ".jpg";
    std::string name = stem + extension;
    for (int copy = 2; !names_.insert(name).second; ++copy)
      name = fmt::format("{}_{}{}", stem, copy, extension);
    inputs.push_back({.file = file, .overlay = overlays_ / name, .is_video = is_video});
  }

  void add_folder(const fs::path& folder, const fs::path& relative) {
    if (!seen_.insert(fs::canonical(folder)).second) return;
    for (const fs::path& path : entries_of(folder)) {
      if (is_folder(path)) {
        add_folder(path, relative / path.filename());
      } else if (has_image_extension(path) || has_video_extension(path)) {
        add_file(path, relative / path.filename());
      }
    }
  }

  std::vector<PredictionInput> inputs;

 private:
  fs::path overlays_;
  std::set<fs::path> seen_;
  std::set<std::string> names_;
};

bool lies_in(const fs::path& path, const fs::path& folder) {
  const fs::path outer = fs::weakly_canonical(fs::absolute(folder));
  const fs::path inner = fs::weakly_canonical(fs::absolute(path));
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

}  // namespace

std::vector<PredictionInput> find_inputs(std::span<const fs::path> named,
                                         const fs::path& overlays) {
  Search search(overlays);
  for (const fs::path& path : named) {
    if (!is_present(path))
      throw InputError("there is no {}.\nGive images, videos, or folders of them.", path.string());
    if (lies_in(path, overlays))
      throw InputError(
          "{} is in {}, where the overlays would replace it.\nChoose another --output.",
          path.string(), overlays.string());
    if (is_folder(path)) {
      search.add_folder(path, {});
    } else {
      search.add_file(path, path.filename());
    }
  }
  if (search.inputs.empty()) {
    throw InputError(
        "{}.\nGive images, videos, or folders of them.",
        named.empty() ? "there is no input" : named.front().string() + " holds no image or video");
  }
  return search.inputs;
}

}  // namespace goshawk
