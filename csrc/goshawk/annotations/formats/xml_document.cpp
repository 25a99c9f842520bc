#include "goshawk/annotations/formats/xml_document.h"

#include <algorithm>

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"

namespace goshawk {

XmlDocument::XmlDocument(const fs::path& path, uintmax_t limit)
    : path_(path), text_(read_text(path, limit)) {
  // UTF-16 is converted by now, whatever the file declares. Latin-1 is left to the parser.
  const auto encoding =
      utf8_prefix(text_) == text_.size() ? pugi::encoding_utf8 : pugi::encoding_auto;
  const auto parsed =
      document_.load_buffer(text_.data(), text_.size(), pugi::parse_default, encoding);
  if (parsed) return;
  throw InputError("{}:{}: this is not valid XML ({}).\nExport the file again.", path.string(),
                   line_at(parsed.offset), parsed.description());
}

void XmlDocument::fail(pugi::xml_node node, std::string_view reason) {
  throw InputError("{}:{}: {}.", path_.string(), line_of(node), reason);
}

int64_t XmlDocument::line_at(ptrdiff_t offset) {
  offset = std::clamp<ptrdiff_t>(offset, 0, std::ssize(text_));
  if (offset < counted_) counted_ = breaks_ = 0;
  for (; counted_ < offset; ++counted_) {
    const char letter = text_[counted_];
    breaks_ += letter == '\n' || (letter == '\r' && text_[counted_ + 1] != '\n') ? 1 : 0;
  }
  return breaks_ + 1;
}

}  // namespace goshawk
