#include "goshawk/annotations/discovery/cache.h"

#include <cstdlib>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"

namespace goshawk {

fs::path make_cache_folder(const fs::path& name) {
  constexpr const char* kAdvice = "Set GOSHAWK_CACHE to a folder that can be written to.";
  for (const auto& [variable, below] : {std::pair("GOSHAWK_CACHE", ""),
                                        {"XDG_CACHE_HOME", "goshawk"},
                                        {"HOME", ".cache/goshawk"}}) {
    const char* const root = std::getenv(variable);
    if (root == nullptr || *root == 0) continue;
    const fs::path folder = fs::absolute(root) / below / name;
    std::error_code error;
    fs::create_directories(folder, error);
    if (!error) return fs::canonical(folder);
    throw InputError("cannot make the folder {}: {}.\n{}", folder.string(), error.message(),
                     kAdvice);
  }
  throw InputError("there is no home folder for a cache.\n{}", kAdvice);
}

}  // namespace goshawk
