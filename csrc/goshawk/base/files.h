#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace goshawk {

namespace fs = std::filesystem;

/// A file's bytes, with spare capacity behind them for parsers that read ahead.
/// Throws InputError if it cannot be read.
std::string read_bytes(const fs::path& path);

/// A text file as UTF-8 with no byte-order mark. UTF-16 is converted.
std::string read_text(const fs::path& path);

/// Whether anything is at `path`. Unlike fs::exists it never throws, so any text may be tried.
bool is_present(const fs::path& path);

/// Makes a folder and its parents. Throws InputError if it cannot.
void make_folder(const fs::path& path);

/// A file that appears under its name whole or not at all: it is written aside, and `commit`
/// syncs and renames it. Without a commit, what was at the name stays.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();

  /// Where the bytes are until the commit.
  const fs::path& draft() const { return draft_; }

 private:
  [[noreturn]] void fail() const;

  fs::path path_;
  fs::path draft_;
  int descriptor_;
};

void write_atomically(const fs::path& path, std::string_view bytes);

/// Deletes the drafts that killed processes of this machine left in `folder`.
void remove_abandoned_drafts(const fs::path& folder);

}  // namespace goshawk
