#pragma once

#include <filesystem>

#include "goshawk/weights/formats/torch_file.h"

namespace goshawk {

struct WeightFile {
  NamedTensors tensors;
  std::map<std::string, std::string> metadata;  // only safetensors has any
};

/// Reads safetensors, a `.pth` in either container or a Caffe2 `.pkl`, told apart by content.
/// Nothing in a file is ever run. `shown_as` stands for the path in messages, if it is given.
WeightFile read_weight_file(const std::filesystem::path& path, const std::string& shown_as = {});

/// The optimiser state and iteration in a checkpoint of maskrcnn-benchmark or FreeAnchor, if any.
std::optional<TorchTrainingState> read_torch_training_state(const std::filesystem::path& path);

/// What `parse_torch_entries` finds. It is an empty object for a file of another kind.
std::string read_torch_entries(const std::filesystem::path& path,
                               const std::vector<std::string>& entries);

}  // namespace goshawk
