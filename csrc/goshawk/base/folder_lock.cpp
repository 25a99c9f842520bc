#include "goshawk/base/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"

namespace goshawk {

// The lock is on a file, since NFS does not share one that is on a folder.
FolderLock::FolderLock(const std::filesystem::path& folder) : file_(folder / ".lock") {
  for (struct stat status{}; status.st_nlink == 0;) {  // the last owner may have just deleted it
    if (descriptor_ >= 0) ::close(descriptor_);
    descriptor_ = ::open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) {
      throw InputError("cannot write in {}: {}.\nChoose another OUTPUT_DIR.", folder.string(),
                       std::generic_category().message(errno));
    }
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) {
        log::warn("{} is on a file system without locks. See that no other run uses it.",
                  folder.string());
        return;
      }
      ::close(descriptor_);
      throw InputError(
          "{} is in use by another run.\nWait for that to end, or choose another OUTPUT_DIR.",
          folder.string());
    }
    if (::fstat(descriptor_, &status) != 0) return;
  }
}

FolderLock::~FolderLock() {
  ::unlink(file_.c_str());
  ::close(descriptor_);
}

}  // namespace goshawk
