#pragma once

// What the readers of COCO annotations and COCO results share.

#include <simdjson.h>

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "goshawk/annotations/dataset.h"
#include "goshawk/annotations/json_outline.h"
#include "goshawk/base/error.h"

namespace goshawk::coco {

using JsonValue = simdjson::ondemand::value;

/// A JSON file that is read as lists of records, a few records at a time. Every error names the
/// file, line, record and field.
class RecordFile {
 public:
  using FieldReader = std::function<void(std::string_view name, JsonValue value)>;

  explicit RecordFile(const std::filesystem::path& path);

  /// Walks the list of this name, or the file itself if the name is empty. Calls `field` for each
  /// field of a record that is not null, then `finish`. Both may throw InputError with just the
  /// reason. Returns whether there is such a list.
  bool read_list(std::string_view list, const FieldReader& field,
                 const std::function<void()>& finish);

  bool is_list() const { return outline_.is_list; }

 private:
  /// How far reading has come, for messages.
  struct Place {
    std::string_view list;
    size_t offset = 0;
    int64_t record = -1;
    std::string_view field;
  };

  void read_piece(JsonOutline::Piece piece, Place& place, const FieldReader& field,
                  const std::function<void()>& finish);

  PagedText text_;
  JsonOutline outline_;
  std::string piece_;
  simdjson::ondemand::parser parser_;
};

double read_number(JsonValue value);
int read_count(JsonValue value);
bool read_flag(JsonValue value);
Id read_id(JsonValue value);

/// Nothing for an empty list.
std::optional<Rect> read_box(JsonValue value);

/// Polygons or either kind of RLE. Polygons of fewer than three points are left out, and
/// counted in `short_parts`.
Segmentation read_segmentation(JsonValue value, int& short_parts);

template <class T>
T& required(std::optional<T>& field, std::string_view name) {
  if (!field) throw InputError("it has no \"{}\"", name);
  return *field;
}

/// Finds a record's position by its id.
using IdIndex = std::unordered_map<std::string, int>;

/// The position of the record of this id. "0042" finds the id 42 where no id is "0042".
std::optional<int> find_id(const IdIndex& index, const Id& id);

template <class Record>
IdIndex index_by_id(const std::vector<Record>& records) {
  IdIndex index;
  for (int position = 0; const Record& record : records) index.emplace(record.id.text, position++);
  return index;
}

}  // namespace goshawk::coco
