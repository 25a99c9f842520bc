#pragma once

#include <filesystem>

namespace goshawk {

/// A folder in the cache that has the zip's name and its content. It appears whole or not at all,
/// and several processes may ask at once. Throws InputError, and keeps nothing, if the zip is
/// damaged, is past the limits, or has a member that leads outside it.
std::filesystem::path unpacked(const std::filesystem::path& archive);

}  // namespace goshawk
