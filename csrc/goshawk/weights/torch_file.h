#pragma once

#include <string_view>

#include "goshawk/structures/parameters.h"

// The model's tensors in a file of torch.save: its entry "model" or "state_dict", or else all of
// it.

namespace goshawk {

/// The container of PyTorch 1.6 and later.
bool is_torch_zip(std::string_view bytes);
NamedTensors parse_torch_zip(std::string_view bytes);

/// The container before that.
bool is_torch_legacy(std::string_view bytes);
NamedTensors parse_torch_legacy(std::string_view bytes);

}  // namespace goshawk
