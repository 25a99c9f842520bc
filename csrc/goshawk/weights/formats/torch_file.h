#pragma once

#include <filesystem>
#include <string_view>

#include "goshawk/structures/parameters.h"

// Files of torch.save. The model's tensors are the entry "model" or "state_dict", or else the root.

namespace goshawk {

/// What maskrcnn-benchmark and FreeAnchor save beside the weights.
struct TorchTrainingState {
  int64_t iteration = 0;
  std::vector<at::Tensor> momenta;  // of the trainable tensors in their order; undefined for zeros
  std::optional<double> base_lr;    // of the first of them
  std::optional<double> learning_rate;  // of the first of them, when the file was saved
};

/// The container of PyTorch 1.6 and later.
bool is_torch_zip(std::string_view bytes);

/// The legacy container of earlier releases, and the pickled number that it starts with.
constexpr std::string_view kTorchMagicNumber = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
bool is_torch_legacy(std::string_view bytes);

/// Both take either container. There is no training state without an optimiser and an iteration.
NamedTensors parse_torch_weights(std::string_view bytes);
std::optional<TorchTrainingState> parse_torch_training_state(std::string_view bytes);

/// A JSON object with those of the root's `entries` that it has. Whatever in them is not a plain
/// value, a list, a dict or an argparse.Namespace is null.
std::string parse_torch_entries(std::string_view bytes, const std::vector<std::string>& entries);

/// Writes the tensors atomically, as float32, in the legacy container, which every PyTorch reads.
/// They are the entry `wrapper` of a dict, or the whole if that is empty. That dict also gets the
/// members of the JSON object `more`.
void write_torch_file(const std::filesystem::path& path, const NamedTensors& tensors,
                      const std::string& wrapper, const std::string& more = "{}");

}  // namespace goshawk
