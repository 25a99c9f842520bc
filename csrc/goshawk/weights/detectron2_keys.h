#pragma once

#include <string_view>
#include <vector>

#include "goshawk/weights/implied_settings.h"

// What detectron2's config keys mean in Goshawk's, for reading its configs and for writing them.

namespace YAML {  // NOLINT(readability-identifier-naming): yaml-cpp's
class Node;
}

namespace goshawk::detectron2 {

/// One spelling for all values that mean the same, in YAML or as a Python literal: "True", "0.5",
/// "[p2, p3]".
std::string canonical(const YAML::Node& value);
Settings canonical(const Settings& settings);

/// The items of a canonical list, each canonical; any other value is its own only item.
std::vector<std::string> items_of(const std::string& value);

/// Their key and ours, for values that mean the same.
struct SameValue {
  enum class Kind { kNumber, kNumbers };

  std::string_view theirs;
  std::string_view ours;
  Kind kind = Kind::kNumber;
};
const std::vector<SameValue>& same_values();

/// Whether a model with our canonical settings has the part that their key is for.
bool is_in_use(std::string_view key, const Settings& ours);

/// Their keys that decide which tensors a model has, as they are for our canonical settings.
Settings architecture_keys(const Settings& ours);

/// Whether it is a key of detectron2 0.6 or of its later main branch.
bool is_known(std::string_view key);

}  // namespace goshawk::detectron2
