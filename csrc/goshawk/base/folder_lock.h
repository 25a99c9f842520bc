#pragma once

#include <filesystem>

namespace goshawk {

/// Keeps other processes from taking a folder, until it is destroyed or its process dies in any
/// way.
class FolderLock {
 public:
  /// Throws InputError if another process has the folder, or it cannot be written to.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  std::filesystem::path file_;
  int descriptor_ = -1;
};

}  // namespace goshawk
