#pragma once

#include <simdjson.h>

#include <filesystem>
#include <string>
#include <vector>

namespace goshawk {

/// A value in a JsonDocument, which must outlive it. One that is absent acts as null.
class JsonNode {
 public:
  JsonNode() = default;
  JsonNode(simdjson::dom::element element, std::string_view key)
      : element_(element), key_(key), present_(!element.is_null()) {}

  explicit operator bool() const { return present_; }
  bool is_list() const { return present_ && element_.is_array(); }
  bool is_object() const { return present_ && element_.is_object(); }
  bool is_true() const { return present_ && element_.is_bool() && element_.get_bool().value(); }

  /// Its name in its object, or that of the list that it is in.
  std::string_view key() const { return key_; }

  JsonNode operator[](std::string_view key) const;

  /// The values of a list or an object, in the file's order.
  std::vector<JsonNode> items() const;

  /// A string or a number as text, and anything else as none.
  std::string text() const;

  /// These take numbers in quotes too. They throw InputError with just the reason.
  double number() const;
  double number_or(double otherwise) const { return present_ ? number() : otherwise; }
  /// A side of an image in pixels, or 0 if it is absent.
  int side() const;
  /// Those of a list of numbers.
  std::vector<double> numbers() const;
  /// Those of a list of [x, y], as x0, y0, x1, y1, ...
  std::vector<double> points() const;

 private:
  [[noreturn]] void expected(std::string_view wanted) const;

  simdjson::dom::element element_;
  std::string_view key_;
  bool present_ = false;
};

/// A JSON file that is held whole.
class JsonDocument {
 public:
  /// Throws InputError, with the line, if it is not valid, is larger than 1 GiB, or nests more than
  /// 64 deep.
  explicit JsonDocument(const std::filesystem::path& file);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  JsonNode root() const { return {document_.root(), ""}; }

 private:
  simdjson::dom::document document_;
};

}  // namespace goshawk
