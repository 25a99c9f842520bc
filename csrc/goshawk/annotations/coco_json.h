#pragma once

// What the readers of COCO annotations and COCO results share.

#include <simdjson.h>

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "goshawk/annotations/dataset.h"
#include "goshawk/base/error.h"

namespace goshawk::coco {

using JsonValue = simdjson::ondemand::value;

/// A JSON file that is read as lists of records. Every error names the file, line, record and
/// field.
class RecordFile {
 public:
  using FieldReader = std::function<void(std::string_view name, JsonValue value)>;

  explicit RecordFile(std::filesystem::path path);

  /// Walks the list of this name, or the file itself if the name is empty. Calls `field` for each
  /// field of a record that is not null, then `finish`. Both may throw InputError with just the
  /// reason. Returns whether there is such a list.
  bool read_list(std::string_view list, const FieldReader& field,
                 const std::function<void()>& finish);

  bool is_list();

 private:
  [[noreturn]] void fail(const char* where, const std::string& record,
                         std::string_view reason) const;

  std::filesystem::path path_;
  std::string text_;
  simdjson::ondemand::parser parser_;
  simdjson::ondemand::document document_;
};

double read_number(JsonValue value);
int read_count(JsonValue value);
bool read_flag(JsonValue value);
Id read_id(JsonValue value);

/// Nothing for an empty list.
std::optional<Rect> read_box(JsonValue value);

/// Polygons or either kind of RLE. Polygons of fewer than three points are left out.
Segmentation read_segmentation(JsonValue value);

template <class T>
T& required(std::optional<T>& field, std::string_view name) {
  if (!field) throw InputError("it has no \"{}\"", name);
  return *field;
}

/// Finds a record's position by its id.
using IdIndex = std::unordered_map<std::string, int>;

template <class Record>
IdIndex index_by_id(const std::vector<Record>& records) {
  IdIndex index;
  for (int position = 0; const Record& record : records) index.emplace(record.id.text, position++);
  return index;
}

}  // namespace goshawk::coco
