#include "goshawk/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "goshawk/base/url.h"

namespace goshawk {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t at) -> char32_t {
    const auto first = static_cast<uint8_t>(bytes[at]);
    const auto second = static_cast<uint8_t>(bytes[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t point = unit(at);
    if ((point & 0xFC00) == 0xD800 && at + 3 < bytes.size()) {
      at += 2;
      point = 0x10000 + ((point & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    append_utf8(text, point);
  }
  return text;
}

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const char* const last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number);
  if (error != std::errc() || end != last) return std::nullopt;
  return number;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t substitution = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({substitution, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string to_utf8(std::string bytes) {
  const std::string_view view = bytes;
  if (view.starts_with("\xFF\xFE")) return from_utf16(view.substr(2), false);
  if (view.starts_with("\xFE\xFF")) return from_utf16(view.substr(2), true);
  // With no mark, the first letter of JSON or YAML is ASCII, so its zero byte gives the order.
  if (view.size() >= 2 && (view[0] == 0) != (view[1] == 0)) return from_utf16(view, view[0] == 0);
  if (view.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

size_t utf8_prefix(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
  size_t at = 0;
  while (at < text.size()) {
    const auto lead = static_cast<uint8_t>(text[at]);
    const size_t length = std::countl_one(lead);
    if (length == 1 || length > 4 || at + length > text.size()) break;
    char32_t point = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; ++i) {
      if ((text[at + i] & 0xC0) != 0x80) return at;
      point = point << 6 | (text[at + i] & 0x3F);
    }
    if (point < kLeastOfLength[length] || point > 0x10FFFF || point >> 11 == 0x1B) break;
    at += std::max<size_t>(length, 1);
  }
  return at;
}

void append_utf8(std::string& text, char32_t code_point) {
  if (code_point < 0x80) {
    text += static_cast<char>(code_point);
    return;
  }
  const int trailing = 1 + (code_point >= 0x800 ? 1 : 0) + (code_point >= 0x10000 ? 1 : 0);
  text += static_cast<char>(0xFF80U >> trailing | code_point >> (6 * trailing));
  for (int i = trailing - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | (code_point >> (6 * i) & 0x3F));
  }
}

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n';
  };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string normal_name(std::string_view name) {
  if (std::ranges::all_of(name, [](unsigned char letter) { return letter < 0x80; }))
    return std::string(trimmed(name));
  constexpr auto kNfc = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  std::vector<utf8proc_int32_t> points(4 * name.size() + 1);
  const auto count = utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(name.data()),
                                        std::ssize(name), points.data(), std::ssize(points), kNfc);
  if (count < 0 || count >= std::ssize(points)) return std::string(trimmed(name));
  const auto is_space = [](utf8proc_int32_t point) {
    return utf8proc_category(point) == UTF8PROC_CATEGORY_ZS || point == '\t' || point == '\r' ||
           point == '\n';
  };
  utf8proc_int32_t* first = points.data();
  utf8proc_int32_t* last = first + count;
  while (first < last && is_space(*first)) ++first;
  while (first < last && is_space(last[-1])) --last;
  const auto length = utf8proc_reencode(first, last - first, kNfc);
  return {reinterpret_cast<const char*>(first), static_cast<size_t>(length)};
}

std::optional<int64_t> parse_integer(std::string_view text) {
  return parse_whole_text<int64_t>(text);
}

std::optional<double> parse_real(std::string_view text) {
  const auto number = parse_whole_text<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string nearest(std::string_view word, std::span<const std::string> candidates) {
  const std::string wanted = lower_case(word.substr(0, 200));
  const auto best = std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return edit_distance(wanted, lower_case(candidate.substr(0, 200)));
  });
  return best == candidates.end() ? std::string() : *best;
}

std::string listed(std::span<const std::string> items, size_t limit) {
  if (items.size() <= limit) return fmt::to_string(fmt::join(items, ", "));
  return fmt::format("{} and {} more", fmt::join(items.first(limit), ", "), items.size() - limit);
}

std::string excerpt(std::string_view text) {
  const std::string safe = with_public_urls(text);  // a cut could hide where a password ends
  text = safe;
  size_t length = std::min<size_t>(text.size(), 80);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' '; }, ' ');
  return length < text.size() ? shown + "..." : shown;
}

std::string json_string(std::string_view text) {
  std::string valid;
  for (size_t good = utf8_prefix(text); good < text.size(); good = utf8_prefix(text)) {
    valid.append(text.substr(0, good)).append("\uFFFD");
    text.remove_prefix(good + 1);
  }
  std::string quoted = "\"";
  for (const char letter : valid.append(text)) {
    if (static_cast<unsigned char>(letter) < ' ') {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(letter));
      continue;
    }
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return printable(quoted) + '"';
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         std::ssize(text), &point);
    const bool steers =
        (point >= 0x202A && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
    if (length < 0) {
      shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(text.front()));
    } else if (steers || (utf8proc_category(point) == UTF8PROC_CATEGORY_CC && point != '\n' &&
                          point != '\t')) {
      shown += fmt::format("\\u{:04x}", point);
    } else {
      shown += text.substr(0, length);
    }
    text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  }
  return shown;
}

std::string clock_time(double seconds) {
  const auto whole = static_cast<int64_t>(seconds);
  const int64_t days = whole / 86400;
  const auto time = fmt::format("{}:{:02}:{:02}", whole / 3600 % 24, whole / 60 % 60, whole % 60);
  return days == 0 ? time : fmt::format("{} day{}, {}", days, days == 1 ? "" : "s", time);
}

}  // namespace goshawk
