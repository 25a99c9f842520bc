#include "goshawk/annotations/discovery/file_kinds.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

#include "goshawk/base/files.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

constexpr size_t kHeadBytes = size_t{1} << 16;

/// Empty for a pipe, which can be read only once.
std::string head_of(const fs::path& file) {
  if (!is_file(file)) return {};
  std::string head(kHeadBytes, 0);
  std::ifstream stream(file, std::ios::binary);
  stream.read(head.data(), std::ssize(head));
  head.resize(stream.gcount());
  return to_utf8(std::move(head));
}

/// The keys in the start of a JSON text. It is scanned by hand, as parsers refuse a truncated text.
class Keys {
 public:
  explicit Keys(std::string_view text) {
    int depth = 0;
    for (size_t at = 0; at < text.size() && !closed; ++at) {
      const char letter = text[at];
      if (letter == '[' || letter == '{') ++depth;
      if (letter == ']' || letter == '}') closed = --depth == 0;
      if (letter != '"') continue;
      const size_t begin = ++at;
      while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
      const size_t next = text.find_first_not_of(" \t\r\n", at + 1);
      if (next != std::string_view::npos && text[next] == ':')
        depths_[text.substr(begin, at - begin)].insert(depth);
    }
  }

  /// Whether any of `names` is a key at this nesting depth. A depth of 0 means any depth.
  bool has(int depth, std::initializer_list<std::string_view> names) const {
    return std::ranges::any_of(names, [&](std::string_view name) {
      const auto found = depths_.find(name);
      return found != depths_.end() && (depth == 0 || found->second.contains(depth));
    });
  }

  bool closed = false;

 private:
  std::map<std::string_view, std::set<int>> depths_;
};

}  // namespace

std::optional<Format> json_format_of(const fs::path& file) {
  const std::string head = head_of(file);
  const bool is_list = trimmed(head).starts_with('[');
  if (!is_list && !trimmed(head).starts_with('{')) return Format::kCoco;
  const Keys keys(head);
  if (keys.has(1, {"images"})) return Format::kCoco;
  if (keys.has(1, {"shapes", "imagePath", "imageData"})) return Format::kLabelMe;
  if (keys.has(1, {"_via_settings", "_via_img_metadata", "_via_attributes"}) ||
      keys.has(2, {"regions", "file_attributes", "base64_img_data"}))
    return Format::kVia;
  const bool has_tasks = is_list ? keys.has(2, {"annotations", "completions", "annotation_id"}) ||
                                       (keys.has(2, {"data"}) && keys.has(2, {"predictions"})) ||
                                       keys.has(0, {"from_name", "original_width", "rle"})
                                 : keys.has(3, {"result"}) &&
                                       keys.has(1, {"annotations", "completions"}) &&
                                       keys.has(0, {"from_name", "completed_by"});
  if (has_tasks) return Format::kLabelStudio;
  if (is_list || (keys.closed && !keys.has(1, {"annotations"}))) return std::nullopt;
  return Format::kCoco;
}

std::optional<Format> xml_format_of(const fs::path& file) {
  const std::string head = head_of(file);
  for (size_t at = head.find('<'); at != std::string::npos; at = head.find('<', at + 1)) {
    const std::string_view tag = std::string_view(head).substr(at + 1);
    if (tag.starts_with("!--")) at = std::min(head.find("-->", at), head.size());
    if (tag.starts_with('?') || tag.starts_with('!')) continue;
    const std::string_view root = tag.substr(0, tag.find_first_of(" \t\r\n/>"));
    if (root == "annotations") return Format::kCvat;
    return root == "annotation" ? std::optional(Format::kVoc) : std::nullopt;
  }
  return Format::kVoc;
}

}  // namespace goshawk
