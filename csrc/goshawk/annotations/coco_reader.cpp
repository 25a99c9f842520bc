#include "goshawk/annotations/coco_reader.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <tuple>

#include "goshawk/annotations/coco_json.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

using coco::JsonValue;
using coco::RecordFile;
using coco::required;

constexpr Fault kRepeatedRecord{"repeated_record",
                                "an image or category is listed again, and is taken once"};
constexpr Fault kShortPolygon{"short_polygon",
                              "a polygon has fewer than three points, and that part is dropped"};

constexpr Fault kRotated{"rotated_box",
                         "a box is rotated, and is replaced by the upright one around it"};

void require_list(bool found, const std::filesystem::path& file, std::string_view name) {
  if (found) return;
  throw InputError(
      "{} has no list of \"{}\".\nA COCO annotation file holds \"images\", \"annotations\" and \"categories\".",
      file.string(), name);
}

/// Whether `record` is new. A record that is listed again unchanged is harmless.
template <class Record>
bool is_new(const Record& record, const std::vector<Record>& records, coco::IdIndex& index,
            std::string Record::* name) {
  const auto [earlier, added] = index.emplace(record.id.text, static_cast<int>(records.size()));
  if (added) return true;
  const std::string& earlier_name = records[earlier->second].*name;
  if (earlier_name == record.*name) return false;
  throw InputError("the id {} stands for both \"{}\" and \"{}\".\nGive each an id of its own",
                   record.id.json(), earlier_name, record.*name);
}

void read_categories(RecordFile& file, Dataset& dataset) {
  coco::IdIndex index;
  std::optional<Id> id;
  std::optional<Id> name;
  const auto field = [&](std::string_view key, JsonValue value) {
    if (key == "id") id = coco::read_id(value);
    if (key == "name") name = coco::read_id(value);
  };
  const auto finish = [&] {
    Category category{.id = required(id, "id")};
    category.name = name.value_or(category.id).text;
    if (is_new(category, dataset.categories, index, &Category::name)) {
      dataset.categories.push_back(std::move(category));
    } else {
      dataset.problems.add(kRepeatedRecord, [&] { return "category " + category.id.json(); });
    }
    if (dataset.categories.size() > kMaxCategories)
      throw InputError("a file may have {} categories", kMaxCategories);
    id = name = std::nullopt;
  };
  require_list(file.read_list("categories", field, finish), dataset.file, "categories");
}

void read_images(RecordFile& file, Dataset& dataset) {
  coco::IdIndex index;
  std::optional<Id> id;
  Image image;
  const auto field = [&](std::string_view key, JsonValue value) {
    if (key == "id") id = coco::read_id(value);
    if (key == "file_name") image.file = coco::read_id(value).text;
    if (key == "width") image.width = coco::read_count(value);
    if (key == "height") image.height = coco::read_count(value);
  };
  const auto finish = [&] {
    image.id = required(id, "id");
    if (is_new(image, dataset.images, index, &Image::file)) {
      dataset.images.push_back(std::move(image));
    } else {
      dataset.problems.add(kRepeatedRecord, [&] { return "image " + image.id.json(); });
    }
    id.reset();
    image = {};
  };
  require_list(file.read_list("images", field, finish), dataset.file, "images");
  std::ranges::sort(dataset.images, {}, [](const Image& sorted) {
    const int64_t number = sorted.id.quoted ? 0 : parse_integer(sorted.id.text).value_or(0);
    return std::tuple(sorted.id.quoted, number, std::string_view(sorted.id.text));
  });
}

/// In degrees. CVAT writes a rotated box as it was before turning, with the angle among its
/// attributes.
double read_rotation(JsonValue attributes) {
  double degrees = 0;
  if (attributes.type() != simdjson::ondemand::json_type::object) return 0;
  for (auto field : attributes.get_object()) {
    if (field.escaped_key().value() == "rotation" && field.value().is_scalar() &&
        field.value().get(degrees) != simdjson::SUCCESS)
      degrees = 0;
  }
  return degrees;
}

Rect around_rotated(const Rect& box, double degrees) {
  const double cosine = std::abs(std::cos(degrees * std::numbers::pi / 180));
  const double sine = std::abs(std::sin(degrees * std::numbers::pi / 180));
  const double width = box.width * cosine + box.height * sine;
  const double height = box.width * sine + box.height * cosine;
  return {.x = box.x + (box.width - width) / 2,
          .y = box.y + (box.height - height) / 2,
          .width = width,
          .height = height};
}

struct Annotation {
  Object object;
  std::optional<Id> image;
  std::optional<Id> category;
  std::optional<Rect> box;
  bool has_box_field = false;
  int short_parts = 0;
  double rotation = 0;

  void read(std::string_view key, JsonValue value) {
    if (key == "id") object.id = coco::read_id(value);
    if (key == "image_id") image = coco::read_id(value);
    if (key == "category_id") category = coco::read_id(value);
    if (key == "bbox") box = coco::read_box(value);
    if (key == "bbox") has_box_field = true;
    if (key == "attributes") rotation = read_rotation(value);
    if (key == "area" && trimmed(value.raw_json_token()) != "NaN")
      object.area = coco::read_number(value);
    if (key == "iscrowd") object.crowd = coco::read_flag(value);
    if (key == "segmentation") object.segmentation = coco::read_segmentation(value, short_parts);
  }

  void finish(const Image& owner) {
    const auto* polygons = std::get_if<Polygons>(&object.segmentation);
    const auto* mask = std::get_if<Rle>(&object.segmentation);
    if (!box && polygons != nullptr) box = bounds_of(*polygons);
    if (!box && mask != nullptr) box = bounds_of(*mask);
    if (!box && !has_box_field)
      throw InputError(
          "it has no \"bbox\", and no mask to take one from.\nGive it [x, y, width, height], or remove it");
    object.box = box.value_or(Rect{});
    if (polygons != nullptr) require_drawable(*polygons, owner.width);
  }
};

int position_of(const Id& id, const coco::IdIndex& index, std::string_view key,
                std::string_view list) {
  if (const auto position = coco::find_id(index, id)) return *position;
  throw InputError(
      "\"{}\" is {}, but \"{}\" has no such id.\nAdd it there, or remove the annotation", key,
      id.json(), list);
}

void read_annotations(RecordFile& file, Dataset& dataset) {
  const coco::IdIndex images = coco::index_by_id(dataset.images);
  const coco::IdIndex categories = coco::index_by_id(dataset.categories);
  Annotation next;
  int64_t position = 0;
  const auto field = [&](std::string_view key, JsonValue value) { next.read(key, value); };
  const auto finish = [&] {
    Image& image =
        dataset.images[position_of(required(next.image, "image_id"), images, "image_id", "images")];
    next.object.category = position_of(required(next.category, "category_id"), categories,
                                       "category_id", "categories");
    next.finish(image);
    if (next.object.id.text.empty()) next.object.id.text = fmt::format("[{}]", position);
    if (next.rotation != 0 && !next.object.has_mask()) {
      next.object.box = around_rotated(next.object.box, next.rotation);
      dataset.problems.add(kRotated, [&] { return cite(next.object, image); });
    }
    for (int part = 0; part < next.short_parts; ++part)
      dataset.problems.add(kShortPolygon, [&] { return cite(next.object, image); });
    image.objects.push_back(std::move(next.object));
    next = {};
    ++position;
  };
  file.read_list("annotations", field, finish);  // a test set may have none
}

}  // namespace

Dataset read_coco(const std::filesystem::path& file) {
  RecordFile records(file);
  require_list(!records.is_list(), file, "images");
  Dataset dataset{.name = file.stem(), .file = file};
  read_images(records, dataset);
  read_categories(records, dataset);
  read_annotations(records, dataset);
  return dataset;
}

}  // namespace goshawk
