#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <string>
#include <vector>

namespace goshawk {

/// The documents of a YAML file, each a mapping. With its aliases expanded, the file is within
/// limits on depth, values and bytes, so it is safe to walk. Throws InputError otherwise.
std::vector<YAML::Node> read_yaml(const std::filesystem::path& file);

/// "file:line".
std::string cite(const std::filesystem::path& file, const YAML::Mark& mark);

}  // namespace goshawk
