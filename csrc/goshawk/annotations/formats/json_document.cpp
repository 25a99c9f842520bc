#include "goshawk/annotations/formats/json_document.h"

#include <algorithm>
#include <cmath>

#include "goshawk/annotations/dataset.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

constexpr uintmax_t kMaxBytes = 1024 * kMebibyte;
constexpr size_t kMaxDepth = 64;

void read_through(simdjson::ondemand::value value, size_t depth) {
  using simdjson::ondemand::json_type;
  if (depth > kMaxDepth) return;
  const json_type type = value.type();
  if (type == json_type::array) {
    for (auto item : value.get_array()) read_through(item.value(), depth + 1);
  } else if (type == json_type::object) {
    for (auto field : value.get_object()) read_through(field.value(), depth + 1);
  } else if (type == json_type::string) {
    value.get_string().value();
  } else if (type == json_type::boolean) {
    value.get_bool().value();
  } else if (!value.is_null()) {
    value.get_double().value();
  }
}

/// The parser that builds a document does not say where it stopped. The one that streams does.
size_t place_of_fault(const std::string& text) {
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document;
  if (parser.iterate(text.data(), text.size(), text.capacity()).get(document) != simdjson::SUCCESS)
    return utf8_prefix(text);
  try {
    read_through(document.get_value(), 0);
    return text.size();
  } catch (const simdjson::simdjson_error& error) {
    const char* letter = nullptr;
    const bool placed = error.error() != simdjson::INCOMPLETE_ARRAY_OR_OBJECT &&
                        document.current_location().get(letter) == simdjson::SUCCESS;
    return placed ? std::min<size_t>(letter - text.data(), text.size()) : text.size();
  }
}

std::string_view reason_for(simdjson::error_code error) {
  if (error == simdjson::UTF8_ERROR)
    return "the text is not UTF-8.\nSave the file again in that encoding";
  if (error == simdjson::DEPTH_ERROR) return "the JSON nests more than 64 deep, which is the limit";
  return "this is not valid JSON.\nLook for a stray or missing comma, quote or bracket, or export the file again";
}

}  // namespace

JsonNode JsonNode::operator[](std::string_view key) const {
  simdjson::dom::element member;
  if (is_object() && element_.at_key(key).get(member) == simdjson::SUCCESS) return {member, key};
  JsonNode absent;
  absent.key_ = key;
  return absent;
}

std::vector<JsonNode> JsonNode::items() const {
  std::vector<JsonNode> items;
  if (is_list()) {
    for (const simdjson::dom::element item : simdjson::dom::array(element_))
      items.emplace_back(item, key_);
  } else if (is_object()) {
    for (const auto member : simdjson::dom::object(element_))
      items.emplace_back(member.value, member.key);
  }
  return items;
}

std::string JsonNode::text() const {
  if (!present_) return {};
  if (element_.is_string()) return std::string(element_.get_string().value());
  if (element_.is_int64()) return fmt::to_string(element_.get_int64().value());
  return element_.is_number() ? fmt::to_string(element_.get_double().value()) : "";
}

double JsonNode::number() const {
  if (present_ && element_.is_number()) return element_.get_double().value();
  if (const auto number = parse_real(trimmed(text()))) return *number;
  expected("a number");
}

int JsonNode::side() const {
  const double pixels = number_or(0);
  if (pixels < 0 || pixels > kMaxImagePixels) expected("a number of pixels");
  return static_cast<int>(std::lround(pixels));
}

std::vector<double> JsonNode::numbers() const {
  if (!is_list()) expected("a list of numbers");
  std::vector<double> numbers;
  for (const simdjson::dom::element item : simdjson::dom::array(element_))
    numbers.push_back(JsonNode(item, key_).number());
  return numbers;
}

std::vector<double> JsonNode::points() const {
  if (!is_list()) expected("a list of [x, y]");
  std::vector<double> points;
  for (const JsonNode& point : items()) {
    const std::vector<double> pair = point.is_list() ? point.numbers() : std::vector<double>();
    if (pair.size() != 2) point.expected("[x, y]");
    points.insert(points.end(), pair.begin(), pair.end());
  }
  return points;
}

void JsonNode::expected(std::string_view wanted) const {
  throw InputError("expected {} in \"{}\", but found {}", wanted, excerpt(key_),
                   present_ ? excerpt(simdjson::minify(element_)) : "nothing");
}

JsonDocument::JsonDocument(const fs::path& file) {
  std::string text = read_text(file, kMaxBytes);
  text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  simdjson::dom::parser parser;
  simdjson::error_code error = parser.allocate(text.size(), kMaxDepth);
  if (error == simdjson::SUCCESS)
    error = parser.parse_into_document(document_, text.data(), text.size(), false).error();
  if (error == simdjson::SUCCESS) return;
  const std::string_view before = std::string_view(text).substr(0, place_of_fault(text));
  throw InputError("{}:{}: {}.", file.string(), std::ranges::count(before, '\n') + 1,
                   reason_for(error));
}

}  // namespace goshawk
