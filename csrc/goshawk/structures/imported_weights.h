#pragma once

#include <filesystem>
#include <string_view>

#include "goshawk/structures/parameters.h"

// What families and backbones share in reading other frameworks' weights.

namespace goshawk {

/// Values as a user would write them, by config key.
using Settings = std::map<std::string, std::string>;

struct ImportedWeights {
  NamedTensors tensors;              // under Goshawk's names
  Settings settings;                 // those that they need
  std::vector<std::string> classes;  // if the file names them, with ids from 0
};

/// A layer's name in Goshawk, and in another framework.
struct LayerName {
  std::string own;
  std::string external;
};

/// How many of "`before`N`after`" there are, counting N from `first` in steps of `step`.
inline int count_numbered(const NamedTensors& tensors, const std::string& before,
                          std::string_view after, int first = 0, int step = 1) {
  int count = 0;
  while (tensors.contains((before + std::to_string(first + count * step)).append(after))) ++count;
  return count;
}

inline bool has_layer(const NamedTensors& tensors, const std::string& layer) {
  return tensors.contains(layer + ".weight");
}

}  // namespace goshawk
