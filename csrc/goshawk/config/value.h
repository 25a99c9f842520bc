#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace goshawk::config {

/// A value as the user wrote it: text, a list of values, or a mapping. Its key decides what type it
/// is.
struct Value {
  std::string text;
  std::vector<Value> items;  // of a mapping, keys and values in turn
  bool is_list = false;
  bool is_mapping = false;
  bool is_quoted = false;  // text that was in quotes, so that "None" is a name

  /// How deep lists may nest. No key needs more than three.
  static constexpr int kMaxDepth = 8;

  bool is_text() const { return !is_list && !is_mapping; }

  static Value list(std::vector<Value> items) {
    return {.items = std::move(items), .is_list = true};
  }
};

/// Reads text as a Python literal: `(4, 8)`, `(800,)`, `1,2`, `["a", 'b']`, `{"a": "b"}`, `'text'`.
/// Words need no quotes, since shells remove them. Text that is no literal stays as it is.
Value parse_literal(std::string_view text);

/// `value` in Python's spelling, for messages.
std::string spelled(const Value& value);

std::optional<bool> as_boolean(const Value& value);
std::optional<double> as_number(const Value& value);

/// Whether two values mean the same, such as `(1, True)` and `[1.0, yes]`.
bool equivalent(const Value& a, const Value& b);

}  // namespace goshawk::config
