#pragma once

#include <filesystem>
#include <span>
#include <vector>

namespace goshawk {

struct PredictionInput {
  std::filesystem::path file;
  std::filesystem::path overlay;    // no two are the same
  std::filesystem::path label_map;  // likewise
  bool is_video = false;
};

/// The files that are named, and the images and videos at any depth in the folders, but for earlier
/// results in `output`. Throws InputError if one is not there, or if there are none.
std::vector<PredictionInput> find_inputs(std::span<const std::filesystem::path> named,
                                         const std::filesystem::path& output);

}  // namespace goshawk
