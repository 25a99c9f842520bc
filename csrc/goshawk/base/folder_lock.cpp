#include "goshawk/base/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <tuple>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/stopwatch.h"

// The lock is on a file, since NFS does not share one that is on a folder. The file has a line that
// marks it as ours, and then the note.

namespace goshawk {
namespace {

constexpr const char* kName = ".lock";
constexpr const char* kMark = "goshawk";

std::optional<std::string> note_in(const fs::path& file) {
  std::ifstream lines(file);
  std::string line;
  if (!std::getline(lines, line) || line != kMark) return std::nullopt;
  return std::getline(lines, line) ? line : "";
}

/// `note_of_holder` in another process holds the lock for a moment, so it is tried a few times.
bool lock(int descriptor) {
  for (int attempt = 1; ::flock(descriptor, LOCK_EX | LOCK_NB) != 0; ++attempt) {
    if (errno != EWOULDBLOCK || attempt == 5) return false;
    sleep_for(0.01);
  }
  return true;
}

[[noreturn]] void refuse_unwritable(const fs::path& folder, int error) {
  throw InputError("cannot write in {}: {}.\nChoose another OUTPUT_DIR.", folder.string(),
                   std::generic_category().message(error));
}

[[noreturn]] void refuse_in_use(const fs::path& folder) {
  throw InputError(
      "{} is in use by another run.\nWait for that to end, or choose another OUTPUT_DIR.",
      folder.string());
}

}  // namespace

FolderLock::FolderLock(const fs::path& folder) : file_(folder / kName) {
  while (!is_in_place()) {  // the last owner may have just deleted the file
    open();
    if (lock(descriptor_)) continue;
    if (errno == EWOULDBLOCK) {
      ::close(descriptor_);
      refuse_in_use(folder);
    }
    log::warn("{} is on a file system without locks. See that no other run uses it.",
              folder.string());
    break;
  }
  leave_note("");
}

void FolderLock::open() {
  if (descriptor_ >= 0) ::close(descriptor_);
  descriptor_ = ::open(file_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  is_ours_ = descriptor_ >= 0 || note_in(file_).has_value();
  if (descriptor_ < 0) descriptor_ = ::open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) refuse_unwritable(file_.parent_path(), errno);
}

FolderLock::~FolderLock() {
  if (is_ours_ && is_in_place()) ::unlink(file_.c_str());
  ::close(descriptor_);
}

void FolderLock::require_available(const fs::path& folder) {
  fs::path nearest = fs::absolute(folder);
  while (!is_present(nearest)) nearest = nearest.parent_path();
  if (!is_folder(nearest)) refuse_unwritable(folder, ENOTDIR);
  if (::faccessat(AT_FDCWD, nearest.c_str(), W_OK | X_OK, AT_EACCESS) != 0)
    refuse_unwritable(folder, errno);
  if (note_of_holder(folder)) refuse_in_use(folder);
}

std::optional<std::string> FolderLock::note_of_holder(const fs::path& folder) {
  const int descriptor = ::open((folder / kName).c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  const bool is_held = ::flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  ::close(descriptor);
  if (!is_held) return std::nullopt;
  return note_in(folder / kName).value_or("");
}

void FolderLock::leave_note(const std::string& note) const {
  const std::string text = fmt::format("{}\n{}\n", kMark, note);
  // On a full disk the lock holds without it.
  if (is_ours_) std::ignore = ::pwrite(descriptor_, text.data(), text.size(), 0);
}

bool FolderLock::is_in_place() const {
  struct stat held{};
  struct stat named{};
  return ::fstat(descriptor_, &held) == 0 && ::stat(file_.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace goshawk
