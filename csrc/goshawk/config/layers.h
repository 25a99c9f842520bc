#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "goshawk/config/schema.h"

namespace goshawk::config {

struct Setting {
  const Key* key;
  Value value;
  std::string origin;  // "file.yaml:12" or "command line"
};

/// What one file, or the command line, sets. Later layers win.
struct Layer {
  std::vector<Setting> settings;
  std::filesystem::path file;  // absolute; empty for the command line
  bool is_recipe = false;      // it came with the program
};

/// The layers of a YAML file: those of its _BASE_, then its own.
std::vector<Layer> read_layers(const std::filesystem::path& file, const Schema& schema);

/// The layer of KEY VALUE KEY VALUE ...
Layer parse_overrides(std::span<const std::string> words, const Schema& schema);

/// A relative path as found from the working folder, or else from `folder`, made absolute.
/// Text that names nothing in either comes back unchanged. One that names something else in each
/// gets a warning, which `origin` opens.
std::string locate(const std::string& path, const std::filesystem::path& folder,
                   const std::string& origin);

}  // namespace goshawk::config
