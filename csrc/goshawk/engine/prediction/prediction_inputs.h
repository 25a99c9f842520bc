#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace goshawk {

/// The folders of the output that hold copies of the inputs.
constexpr const char* kCopiesFolder = "images";
constexpr const char* kYoloFolder = "yolo";

/// An image, a page of a TIFF file that has several, or a video.
struct PredictionInput {
  std::filesystem::path file;
  std::optional<int> page;          // from 0
  std::filesystem::path overlay;    // within the output folder; no two are the same
  std::filesystem::path label_map;  // likewise
  bool is_video = false;
};

struct PredictionInputs {
  std::vector<PredictionInput> readable;
  /// A sentence on each folder that cannot be listed, and each picture of a kind that is not read.
  std::vector<std::string> failures;
};

/// The files that are named, and the images and videos at any depth in the folders, but for earlier
/// results in `output`, if that is given. Logs what else it passes over. Throws InputError if one
/// is not there, or if none can be read.
PredictionInputs find_inputs(std::span<const std::filesystem::path> named,
                             const std::filesystem::path& output);

}  // namespace goshawk
