#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace goshawk {

/// Drops a byte-order mark and converts UTF-16. Other bytes pass unchanged.
std::string to_utf8(std::string bytes);

/// The number of bytes at the start of `text` that are well-formed UTF-8.
size_t utf8_prefix(std::string_view text);

void append_utf8(std::string& text, char32_t code_point);

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

/// What is the same for names that differ only by outer spaces or Unicode normal form: NFC,
/// trimmed. Text that is not UTF-8 is only trimmed.
std::string normal_name(std::string_view name);

/// The number that the whole of `text` spells, whatever the locale.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

/// The candidate that the fewest edits turn `word` into, case aside; the first among equals.
std::string nearest(std::string_view word, std::span<const std::string> candidates);

/// "a, b, c", or "a, b and 78 more" past `limit` items.
std::string listed(std::span<const std::string> items, size_t limit = 8);

/// `text` for a message: on one line, and cut short if it is long.
std::string excerpt(std::string_view text);

/// `text` as a JSON string, quotes included. YAML reads it too. Bytes that are not UTF-8, as a
/// file's name may have, become U+FFFD.
std::string json_string(std::string_view text);

/// `text` for a terminal or a log. Control characters other than line breaks and tabs, and those
/// that reverse the direction of a line, are spelt as in JSON: `\u001b`. A byte that is not UTF-8
/// becomes `\xe9`.
std::string printable(std::string_view text);

/// Seconds as "1:02:03" or "2 days, 1:02:03".
std::string clock_time(double seconds);

}  // namespace goshawk
