#include "goshawk/engine/prediction_inputs.h"

#include <set>

#include <array>
#include "goshawk/annotations/image_paths.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/report/video.h"

namespace goshawk {
namespace {

constexpr std::array kResultFolders = {"overlays", "label_maps"};

class Search {
 public:
  explicit Search(fs::path output) : output_(std::move(output)) {
    for (const char* folder : kResultFolders)
      seen_.insert(fs::weakly_canonical(fs::absolute(output_ / folder)));
  }

  void add_file(const fs::path& file, const fs::path& relative) {
    const bool is_video = has_video_extension(file);
    const std::string stem = fs::path(relative).replace_extension();
    const char* const extension = is_video ? ".mp4" : ".jpg";
    std::string name = stem + extension;
    for (int copy = 2; !names_.insert(name).second; ++copy)
      name = fmt::format("{}_{}{}", stem, copy, extension);
    inputs.push_back({.file = file,
                      .overlay = output_ / kResultFolders[0] / name,
                      .label_map = (output_ / kResultFolders[1] / name).replace_extension(".png"),
                      .is_video = is_video});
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
  fs::path output_;
  std::set<fs::path> seen_;
  std::set<std::string> names_;
};

}  // namespace

std::vector<PredictionInput> find_inputs(std::span<const fs::path> named, const fs::path& output) {
  Search search(output);
  for (const fs::path& path : named) {
    if (!is_present(path))
      throw InputError("there is no {}.\nGive images, videos, or folders of them.", path.string());
    for (const char* folder : kResultFolders) {
      if (lies_in(path, output / folder))
        throw InputError(
            "{} is in {}, where the results would replace it.\nChoose another --output.",
            path.string(), (output / folder).string());
    }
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
