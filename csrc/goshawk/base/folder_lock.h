#pragma once

#include <filesystem>
#include <optional>
#include <string>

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

  /// Throws what the constructor would, once the folder is made, but changes nothing.
  static void require_available(const std::filesystem::path& folder);

  /// If a process has the folder, the note that it has left, which may be empty.
  static std::optional<std::string> note_of_holder(const std::filesystem::path& folder);

  void leave_note(const std::string& note) const;

  /// False once the folder has been deleted or moved.
  bool is_in_place() const;

 private:
  void open();

  std::filesystem::path file_;
  int descriptor_ = -1;
  bool is_ours_ = false;  // or else another program's file of that name, which is left as it is
};

}  // namespace goshawk
