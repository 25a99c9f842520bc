#include "goshawk/base/paged_text.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"

namespace goshawk {

PagedText::PagedText(fs::path path, uintmax_t limit) : path_(std::move(path)) {
  std::string start(4, ' ');
  if (is_file(path_)) file_.reset(std::fopen(path_.c_str(), "rbe"));
  if (file_ && std::fread(start.data(), start.size(), 1, file_.get()) == 1) {
    const std::string text = to_utf8(start);
    if (start.find('\0') == std::string::npos && !text.empty() && start.ends_with(text)) {
      require_size_within(path_, fs::file_size(path_), limit);
      mark_size_ = start.size() - text.size();
      size_ = fs::file_size(path_) - mark_size_;
      return;
    }
  }
  file_.reset();
  whole_ = read_text(path_, std::min(limit, 2048 * kMebibyte));
  size_ = whole_.size();
}

void PagedText::append(size_t begin, size_t end, std::string& text) const {
  const size_t length = std::min(end, size_) - begin;
  if (!file_) {
    text.append(whole_, begin, length);
    return;
  }
  text.resize(text.size() + length);
  for (size_t left = length; left > 0;) {
    const ssize_t count = ::pread(::fileno(file_.get()), &text[text.size() - left], left,
                                  static_cast<off_t>(mark_size_ + begin + length - left));
    if (count > 0) {
      left -= count;
    } else if (count == 0 || errno != EINTR) {
      throw InputError("cannot read all of {}.\nIs it still being written?", path_.string());
    }
  }
}

std::string PagedText::cite(size_t offset) const {
  int64_t line = 1;
  for_each_page(offset,
                [&](const std::string& page, size_t) { line += std::ranges::count(page, '\n'); });
  return fmt::format("{}:{}", path_.string(), line);
}

}  // namespace goshawk
