#pragma once

#include "goshawk/config/config.h"

// Configs with the keys of every family and backbone.

namespace goshawk {

/// The built-in defaults, then `overrides`. The result need not describe a model that Goshawk has.
Config default_config(std::span<const std::string> overrides = {});

/// The defaults, then the bases of any file, that file, and `overrides` (KEY VALUE KEY VALUE ...).
/// Throws InputError for anything unknown, out of range, contradictory or not supported.
Config load_config(const std::filesystem::path& file, std::span<const std::string> overrides = {});

/// The reference of all keys, in Markdown; or in plain text, those whose name or meaning has
/// `word`. Throws InputError if there is none.
std::string config_reference(const std::string& word = {});

}  // namespace goshawk
