#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "goshawk/base/files.h"

namespace goshawk {

/// A text file as UTF-8 with no byte-order mark, read a part at a time so that it never has to fit
/// in memory. Only UTF-16 and pipes are held whole. Several threads may read at once.
class PagedText {
 public:
  /// Throws InputError if the file cannot be read, or is larger than `limit`.
  PagedText(fs::path path, uintmax_t limit);

  size_t size() const { return size_; }

  /// Adds the bytes from `begin` up to `end`, or as many as there are, to `text`.
  void append(size_t begin, size_t end, std::string& text) const;

  /// Calls `visit(page, offset)` for the parts of the first `end` bytes, in order.
  template <class Visitor>
  void for_each_page(size_t end, Visitor visit) const {
    std::string page;
    for (size_t offset = 0; offset < std::min(end, size_); offset += kPage) {
      page.clear();
      append(offset, std::min(offset + kPage, end), page);
      visit(page, offset);
    }
  }

  /// "path:line" for the byte at `offset`.
  std::string cite(size_t offset) const;

 private:
  static constexpr size_t kPage = size_t{1} << 18;

  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  fs::path path_;
  std::unique_ptr<std::FILE, Closer> file_;  // null if the text is in `whole_`
  std::string whole_;
  size_t mark_size_ = 0;
  size_t size_ = 0;
};

}  // namespace goshawk
