#pragma once

#include <filesystem>

namespace goshawk {

/// Makes a folder for what is unpacked from users' files. It lies under GOSHAWK_CACHE, or else
/// XDG_CACHE_HOME/goshawk, or else ~/.cache/goshawk. Throws InputError if it cannot be made.
std::filesystem::path make_cache_folder(const std::filesystem::path& name);

}  // namespace goshawk
