#pragma once

#include <filesystem>
#include <string>
#include "goshawk/weights/sources/zoo_table.h"

namespace goshawk {

/// Where the weights that a user named are, or will be.
struct WeightSource {
  std::filesystem::path file;
  std::string url;  // empty for a local file; otherwise `file` is its place in the cache
  bool on_hub = false;
  const ZooModel* zoo_model = nullptr;
};

/// Resolves a path, a URL, a name of the catalog or of a zoo, or
/// `hf://owner/name[@revision][/file]`, without downloading. Throws InputError if it is none of
/// them; `cited_key` opens the message.
WeightSource find_weights(const std::string& name, const std::string& cited_key);

/// Downloads the file unless it is there. Only what reads as weights enters the cache.
/// From the hub, a detector brings its config.
void fetch_weights(const WeightSource& source);

}  // namespace goshawk
