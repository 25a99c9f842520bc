#include "goshawk/base/paged_text.h"

#include <algorithm>

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"

namespace goshawk {

PagedText::PagedText(fs::path path, uintmax_t limit) : path_(std::move(path)) {
  std::string start(4, ' ');
  if (is_file(path_)) stream_.open(path_, std::ios::binary);
  if (stream_.read(start.data(), std::ssize(start))) {
    const std::string text = to_utf8(start);
    if (start.find('\0') == std::string::npos && !text.empty() && start.ends_with(text)) {
      require_size_within(path_, fs::file_size(path_), limit);
      mark_size_ = start.size() - text.size();
      size_ = fs::file_size(path_) - mark_size_;
      return;
    }
  }
  stream_.close();
  whole_ = read_text(path_, std::min(limit, 2048 * kMebibyte));
  size_ = whole_.size();
}

void PagedText::append(size_t begin, size_t end, std::string& text) {
  const size_t length = std::min(end, size_) - begin;
  if (!stream_.is_open()) {
    text.append(whole_, begin, length);
    return;
  }
  text.resize(text.size() + length);
  stream_.seekg(static_cast<std::streamoff>(mark_size_ + begin));
  if (!stream_.read(text.data() + text.size() - length, static_cast<std::streamsize>(length))) {
    throw InputError("cannot read all of {}.\nIs it still being written?", path_.string());
  }
}

std::string PagedText::cite(size_t offset) {
  int64_t line = 1;
  for_each_page(offset,
                [&](const std::string& page, size_t) { line += std::ranges::count(page, '\n'); });
  return fmt::format("{}:{}", path_.string(), line);
}

}  // namespace goshawk
