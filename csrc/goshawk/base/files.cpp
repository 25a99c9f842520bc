#include "goshawk/base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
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

void require_size_within(const fs::path& path, uintmax_t size, uintmax_t limit) {
  if (size <= limit) return;
  const uintmax_t mebibytes = limit / kMebibyte;
  throw InputError(
      "{} is larger than {} {}, the limit for a file of its kind.\nIs it the right file?",
      path.string(), mebibytes < 1024 ? mebibytes : mebibytes / 1024,
      mebibytes < 1024 ? "MiB" : "GiB");
}

void read_blocks(const fs::path& path, uintmax_t limit,
                 const std::function<void(std::string_view, size_t)>& take) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), &std::fclose);
  if (!file) throw InputError("cannot read {}: {}.", path.string(), last_error());
  std::error_code unknown;  // a pipe has no size
  const auto size = fs::file_size(path, unknown);
  require_size_within(path, unknown ? 0 : size, limit);
  size_t total = 0;
  std::array<char, size_t{1} << 16> block;
  for (size_t count = block.size(); count == block.size();) {
    count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) {
      throw InputError("cannot read {}: {}.", path.string(), last_error());
    }
    require_size_within(path, total += count, limit);
    take({block.data(), count}, unknown ? 0 : size);
  }
}

std::string read_bytes(const fs::path& path, uintmax_t limit) {
  std::string bytes;
  read_blocks(path, limit, [&](std::string_view block, size_t expected) {
    bytes.reserve(expected);
    bytes += block;
  });
  return bytes;
}

std::string read_text(const fs::path& path, uintmax_t limit) {
  return to_utf8(read_bytes(path, limit));
}

std::vector<std::string> read_lines(const fs::path& path, uintmax_t limit) {
  const std::string text = read_text(path, limit);
  std::vector<std::string> lines;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    lines.emplace_back(trimmed(line));
    if (utf8_prefix(line) < line.size()) {
      throw InputError("{}:{}: the text is not UTF-8.\nSave the file again in that encoding.",
                       path.string(), lines.size());
    }
    rest.remove_prefix(line.size());
    if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

std::vector<fs::directory_entry> entries_of(const fs::path& folder) {
  std::vector<fs::directory_entry> entries;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && name != "__MACOSX") entries.push_back(entry);
  }
  std::ranges::sort(entries, {}, [](const auto& entry) -> auto& { return entry.path().native(); });
  return entries;
}

std::vector<fs::path> files_in(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : entries_of(folder)) {
    if (has_extension(entry, extension)) files.push_back(entry);
  }
  return files;
}

bool has_extension(const fs::path& path, std::string_view extension) {
  return lower_case(path.extension().native()) == extension;
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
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

void sync_to_disk(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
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
  sync_to_disk(fs::absolute(path_).parent_path());  // so that the new name lasts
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
