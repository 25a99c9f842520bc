#include "goshawk/engine/prediction/prediction_inputs.h"

#include <array>
#include <set>

#include "goshawk/annotations/discovery/folder_walk.h"
#include "goshawk/annotations/discovery/image_paths.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/output_folder.h"
#include "goshawk/base/text.h"
#include "goshawk/data/io/decode.h"
#include "goshawk/report/video/video.h"

namespace goshawk {
namespace {

constexpr std::array kResultFolders = {"overlays", "label_maps"};

class Search {
 public:
  explicit Search(fs::path output) : output_(std::move(output)) {}

  void add_file(const fs::path& file, const fs::path& relative) {
    const bool is_video = has_video_extension(file);
    const fs::path stem = fs::path(relative).replace_extension();
    const int pages = is_video ? 1 : count_pages(file);
    if (pages == 1) add({.file = file, .is_video = is_video}, stem);
    for (int page = 0; pages > 1 && page < pages; ++page)
      add({.file = file, .page = page}, fmt::format("{}_page{}", stem.string(), page));
  }

  void add_folder(const fs::path& folder, const fs::path& relative) {
    if (const auto reason = why_unlistable(folder)) {
      inputs.failures.push_back(fmt::format("{} cannot be listed: {}", folder.string(), *reason));
      return;
    }
    if (!seen_.insert(fs::canonical(folder)).second) return;
    for (const fs::path& path : entries_of(folder)) {
      if (is_folder(path) && !holds_results(path) && !holds_copies(path)) {
        add_folder(path, relative / path.filename());
      } else if (has_image_extension(path) || has_video_extension(path)) {
        add_file(path, relative / path.filename());
      } else if (is_other_picture(path)) {
        inputs.failures.push_back(fmt::format(
            "{} cannot be decoded: Goshawk does not read {} files, so convert it to JPEG or PNG",
            path.string(), path.extension().string()));
      } else {
        passed_over.push_back(path);
      }
    }
  }

  bool holds_results(const fs::path& path) const {
    return !output_.empty() && std::ranges::any_of(kResultFolders, [&](const char* folder) {
      return lies_in(path, output_ / folder);
    });
  }

  PredictionInputs inputs;
  std::vector<std::string> passed_over;

 private:
  bool holds_copies(const fs::path& folder) const {
    return !output_.empty() && OutputFolder(folder, "convert", "").has_written() &&
           (lies_in(folder, output_ / kCopiesFolder) || lies_in(folder, output_ / kYoloFolder));
  }

  void add(PredictionInput input, const fs::path& stem) {
    const fs::path first = stem.string() + (input.is_video ? ".mp4" : ".jpg");
    int number = 1;
    while (!names_.insert(numbered_file(first, number)).second) ++number;
    const fs::path name = numbered_file(first, number);
    input.overlay = kResultFolders[0] / name;
    input.label_map = (kResultFolders[1] / name).replace_extension(".png");
    inputs.readable.push_back(std::move(input));
  }

  fs::path output_;
  std::set<fs::path> seen_;
  std::set<fs::path> names_;
};

}  // namespace

PredictionInputs find_inputs(std::span<const fs::path> named, const fs::path& output) {
  Search search(output);
  for (const fs::path& path : named) {
    if (!is_present(path))
      throw InputError("there is no {}.\nGive images, videos, or folders of them.", path.string());
    if (search.holds_results(path)) {
      throw InputError(
          "{} is among the results in {}, which would replace it.\nChoose another --output.",
          path.string(), output.string());
    }
    if (is_folder(path)) {
      search.add_folder(path, {});
    } else {
      search.add_file(path, path.filename());
    }
  }
  if (!search.passed_over.empty()) {
    log::info("Passing over {} entries that are earlier results, or no images or videos: {}",
              search.passed_over.size(), listed(search.passed_over));
  }
  for (const std::string& failure : search.inputs.failures) log::warn("{}", failure);
  if (!search.inputs.readable.empty()) return search.inputs;
  std::string reason = "there is no input";
  if (!named.empty()) reason = named.front().string() + " holds no image or video";
  if (!search.inputs.failures.empty()) reason = search.inputs.failures.front();
  throw InputError("{}.\nGive images, videos, or folders of them.", reason);
}

}  // namespace goshawk
