#include "goshawk/base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

constexpr size_t kSpareCapacity = 128;

std::string last_error() {
  return std::generic_category().message(errno);
}

/// A draft's name is the file's, then this, then the id of the process that writes it.
std::string draft_marker() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format(".draft-{}-", host.data());
}

}  // namespace

std::string read_bytes(const fs::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), &std::fclose);
  if (!file) throw InputError("cannot read {}: {}.", path.string(), last_error());
  std::error_code unknown;  // a pipe has no size
  const auto size = fs::file_size(path, unknown);
  std::string bytes;
  bytes.reserve((unknown ? 0 : size) + kSpareCapacity);
  std::array<char, size_t{1} << 16> block;
  for (size_t count = block.size(); count == block.size();) {
    count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) {
      throw InputError("cannot read {}: {}.", path.string(), last_error());
    }
    bytes.append(block.data(), count);
  }
  return bytes;
}

std::string read_text(const fs::path& path) {
  return to_utf8(read_bytes(path));
}

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError("cannot make the folder {}: {}.", path.string(), error.message());
}

AtomicFile::AtomicFile(fs::path path)
    : path_(std::move(path)),
      draft_(fmt::format("{}{}{}", path_.string(), draft_marker(), ::getpid())),
      descriptor_(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail();
}

AtomicFile::~AtomicFile() {
  ::close(descriptor_);
  ::unlink(draft_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void AtomicFile::commit() {
  if (::fsync(descriptor_) != 0 || ::rename(draft_.c_str(), path_.c_str()) != 0) fail();
  // The new name lasts once its folder is synced. Some file systems cannot, which is no failure.
  const int folder = ::open(fs::absolute(path_).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder >= 0) {
    ::fsync(folder);
    ::close(folder);
  }
}

void AtomicFile::fail() const {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot write " + path_.string());
}

void write_atomically(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

void remove_abandoned_drafts(const fs::path& folder) {
  const std::string marker = draft_marker();
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    const size_t at = name.rfind(marker);
    if (at == std::string::npos) continue;
    const auto writer = parse_integer(name.substr(at + marker.size()));
    if (writer && *writer > 0 && ::kill(static_cast<pid_t>(*writer), 0) != 0 && errno == ESRCH) {
      fs::remove(entry.path(), ignored);
    }
  }
}

}  // namespace goshawk
