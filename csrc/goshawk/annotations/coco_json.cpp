#include "goshawk/annotations/coco_json.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "goshawk/base/files.h"
#include "goshawk/base/text.h"

namespace goshawk::coco {
namespace {

using simdjson::ondemand::json_type;

constexpr size_t kLeastPolygonNumbers = 6;

std::string reason_for(simdjson::error_code code) {
  switch (code) {
    case simdjson::EMPTY:
      return "the file is empty";
    case simdjson::UTF8_ERROR:
      return "the text is not UTF-8.\nSave the file again in that encoding";
    case simdjson::CAPACITY:
      return "the file is larger than 4 GiB.\nSplit it; DATASETS.TRAIN takes several files";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
    case simdjson::UNCLOSED_STRING:
      return "the JSON does not end where it should.\nThe file may have been cut short";
    default:
      return "this is not valid JSON.\nLook for a stray or missing comma, quote or bracket";
  }
}

[[noreturn]] void expected(std::string_view wanted, JsonValue found) {
  throw InputError("expected {}, but found {}", wanted, excerpt(trimmed(found.raw_json_token())));
}

simdjson::ondemand::array list_of(std::string_view items, JsonValue value) {
  if (value.type() != json_type::array) expected(fmt::format("a list of {}", items), value);
  return value.get_array().value();
}

void add_part(Polygons& polygons, std::vector<double>& numbers) {
  if (numbers.size() >= kLeastPolygonNumbers) {
    if (numbers.size() % 2 != 0) {
      throw InputError("a polygon has {} numbers, but needs an x and a y for each point",
                       numbers.size());
    }
    polygons.push_back(numbers);
  }
  numbers.clear();
}

Segmentation read_polygons(JsonValue value) {
  Polygons polygons;
  std::vector<double> numbers;
  for (JsonValue item : list_of("polygons, or an RLE mask", value)) {
    if (item.type() != json_type::array) {  // one polygon, as a flat list
      numbers.push_back(read_number(item));
      continue;
    }
    for (const JsonValue number : item.get_array()) numbers.push_back(read_number(number));
    if (numbers.size() == 2) {
      throw InputError("a polygon is given as points.\nWrite it as [[x0, y0, x1, y1, ...]]");
    }
    add_part(polygons, numbers);
  }
  add_part(polygons, numbers);
  if (polygons.empty()) return {};
  return polygons;
}

std::vector<uint32_t> read_runs(JsonValue value) {
  if (value.type() == json_type::string) {
    auto runs = decode_runs(value.get_string());
    if (!runs) throw InputError("\"counts\" is not COCO's compressed RLE");
    return std::move(*runs);
  }
  std::vector<uint32_t> runs;
  for (const JsonValue run : list_of("run lengths", value)) runs.push_back(read_count(run));
  return runs;
}

Segmentation read_rle(JsonValue value) {
  std::vector<int> size;
  std::vector<uint32_t> runs;
  for (auto field : value.get_object()) {
    const std::string_view name = field.escaped_key();
    if (name == "counts") runs = read_runs(field.value());
    if (name != "size") continue;
    for (const JsonValue side : list_of("two sides", field.value()))
      size.push_back(read_count(side));
  }
  if (size.empty() && runs.empty()) return {};
  if (size.size() != 2) throw InputError("an RLE mask needs \"size\": [height, width]");
  const int64_t pixels = int64_t{size[0]} * size[1];
  const int64_t covered = std::accumulate(runs.begin(), runs.end(), int64_t{0});
  if (!std::in_range<uint32_t>(pixels)) {
    throw InputError("the mask has {} pixels, and the limit is 2^32", pixels);
  }
  if (covered != pixels) {
    throw InputError("the runs cover {} pixels, but a mask of size [{}, {}] has {}", covered,
                     size[0], size[1], pixels);
  }
  return Rle{.height = size[0], .width = size[1], .runs = std::move(runs)};
}

}  // namespace

RecordFile::RecordFile(fs::path path) : path_(std::move(path)), text_(read_text(path_)) {
  text_.reserve(text_.size() + simdjson::SIMDJSON_PADDING);
  const auto error = parser_.iterate(text_.data(), text_.size(), text_.capacity()).get(document_);
  if (error != simdjson::SUCCESS) fail(nullptr, "", reason_for(error));
  if (!is_list() && !trimmed(text_).starts_with('{')) {
    fail(nullptr, "",
         fmt::format("expected COCO JSON, but the file starts with \"{}\"", excerpt(text_)));
  }
  const auto whole = document_.raw_json();  // steps over everything, and parses nothing
  if (whole.error() != simdjson::SUCCESS)
    fail(nullptr, "", reason_for(simdjson::INCOMPLETE_ARRAY_OR_OBJECT));
  if (!document_.at_end()) {
    fail(document_.current_location(), "",
         "the JSON goes on after its end.\nIf two files were joined, keep them apart");
  }
}

bool RecordFile::is_list() {
  return trimmed(text_).starts_with('[');
}

bool RecordFile::read_list(std::string_view list, const FieldReader& field,
                           const std::function<void()>& finish) {
  const char* where = nullptr;
  int64_t index = -1;
  std::string_view name;
  const auto record = [&] {
    if (index < 0) return list.empty() ? std::string() : fmt::format("\"{}\": ", list);
    return fmt::format("{}[{}]{}{}: ", list, index, name.empty() ? "" : ".", name);
  };
  try {
    document_.rewind();
    auto records = list.empty() ? document_.get_value() : document_.find_field(list);
    if (records.error() == simdjson::NO_SUCH_FIELD || records.is_null()) return false;
    for (JsonValue item : list_of("records", records.value())) {
      ++index;
      where = item.raw_json_token().data();
      if (item.type() != json_type::object) expected("a record in braces", item);
      for (auto entry : item.get_object()) {
        name = entry.escaped_key();
        JsonValue value = entry.value();
        if (!value.is_null()) field(name, value);
      }
      name = {};
      finish();
    }
    return true;
  } catch (const InputError& error) {
    fail(where, record(), error.what());
  } catch (const simdjson::simdjson_error& error) {
    if (document_.current_location().get(where) != simdjson::SUCCESS) where = nullptr;
    fail(where, index < 0 ? "" : record(), reason_for(error.error()));
  }
}

void RecordFile::fail(const char* where, const std::string& record, std::string_view reason) const {
  std::string line;
  if (where != nullptr) line = fmt::format(":{}", 1 + std::count(text_.data(), where, '\n'));
  throw InputError("{}{}: {}{}.", path_.string(), line, record, reason);
}

double read_number(JsonValue value) {
  double number = 0;
  if (value.get_double().get(number) == simdjson::SUCCESS) return number;
  std::string_view text = trimmed(value.raw_json_token());
  if (text.size() > 2 && text.starts_with('"')) text = text.substr(1, text.size() - 2);
  const auto parsed = parse_real(text);
  if (!parsed) expected("a finite number", value);
  return *parsed;
}

int read_count(JsonValue value) {
  const double number = read_number(value);
  if (number < 0 || number > std::numeric_limits<int>::max() || number != std::floor(number)) {
    throw InputError("expected a whole number from 0, but found {}", number);
  }
  return static_cast<int>(number);
}

bool read_flag(JsonValue value) {
  return value.type() == json_type::boolean ? value.get_bool().value() : read_number(value) != 0;
}

Id read_id(JsonValue value) {
  if (value.type() == json_type::string) {
    return {.text = std::string(value.get_string().value()), .quoted = true};
  }
  const std::string_view digits = trimmed(value.raw_json_token());
  if (digits.find_first_not_of("-0123456789") == std::string_view::npos) {
    return {.text = std::string(digits)};
  }
  return {.text = fmt::to_string(read_number(value))};  // 7.0 is the id 7
}

std::optional<Rect> read_box(JsonValue value) {
  std::array<double, 4> numbers{};
  size_t count = 0;
  for (const JsonValue item : list_of("four numbers", value)) {
    numbers[std::min(count++, numbers.size() - 1)] = read_number(item);
  }
  if (count == 0) return std::nullopt;
  if (count != numbers.size()) {
    throw InputError("expected [x, y, width, height], but found {} numbers", count);
  }
  return Rect{.x = numbers[0], .y = numbers[1], .width = numbers[2], .height = numbers[3]};
}

Segmentation read_segmentation(JsonValue value) {
  return value.type() == json_type::object ? read_rle(value) : read_polygons(value);
}

}  // namespace goshawk::coco
