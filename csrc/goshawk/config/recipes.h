#pragma once

#include <filesystem>
#include <vector>

namespace goshawk::config {

/// The folders that may hold the recipes' configs/: installed, and above build/NAME/bin.
std::vector<std::filesystem::path> recipe_homes();

/// Whether it came with the program, or is an exact copy of such a file, as in a checkout beside an
/// installation.
bool is_recipe(const std::filesystem::path& file);

/// The names of those for fine-tuning, and then of the others that can be run.
std::vector<std::string> recipe_names();

}  // namespace goshawk::config
