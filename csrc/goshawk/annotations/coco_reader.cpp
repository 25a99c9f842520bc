#include "goshawk/annotations/coco_reader.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>
#include <tuple>

#include "goshawk/annotations/coco_json.h"
#include "goshawk/annotations/keypoints.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

using coco::JsonValue;
using coco::RecordFile;
using coco::required;

constexpr int kWidestImage = 1 << 20;  // that can be decoded

constexpr Fault kFarPoint{"far_polygon",
                          "a polygon reaches far outside its image, and counts only inside"};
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

using Positions = std::unordered_map<std::string, int>;

/// Whether `record` is new. A record that is listed again unchanged is harmless.
template <class Record>
bool is_new(const Record& record, const std::vector<Record>& records, Positions& index,
            std::string Record::* name) {
  const auto [earlier, added] = index.emplace(record.id.text, static_cast<int>(records.size()));
  if (added) return true;
  const std::string& earlier_name = records[earlier->second].*name;
  if (earlier_name == record.*name) return false;
  throw InputError("the id {} stands for both \"{}\" and \"{}\".\nGive each an id of its own",
                   record.id.json(), earlier_name, record.*name);
}

/// One that is no text is named by its number.
std::vector<std::string> read_joint_names(JsonValue value) {
  std::vector<std::string> names;
  if (!coco::is_list(value)) return names;
  for (JsonValue item : value.get_array()) {
    if (names.size() == kMaxJoints) return {};
    names.push_back(item.raw_json_token().starts_with('"') ? coco::read_id(item).text
                                                           : std::to_string(names.size() + 1));
  }
  return names;
}

struct CategoryRecord {
  std::optional<Id> id;
  std::optional<Id> name;
  std::vector<std::string> joints;
  std::vector<double> limb_ends;
  std::vector<double> sigmas;

  void read(std::string_view key, JsonValue value) {
    if (key == "id") id = coco::read_id(value);
    if (key == "name") name = coco::read_id(value);
    if (key == "keypoints") joints = read_joint_names(value);
    if (key == "skeleton") limb_ends = coco::read_numbers_leniently(value);
    if (key == "sigmas") sigmas = coco::read_numbers_leniently(value);
  }

  Skeleton skeleton() const {
    Skeleton result = skeleton_of(joints);
    if (sigmas.size() == joints.size() &&
        std::ranges::all_of(sigmas, [](double sigma) { return sigma > 0; }))
      result.sigmas = sigmas;
    // COCO counts from 1, and some tools from 0.
    const int first = std::ranges::count(limb_ends, 0) > 0 ? 0 : 1;
    const auto is_joint = [&](double end) { return end >= first && end < first + result.size(); };
    for (size_t i = 0; i + 1 < limb_ends.size(); i += 2) {
      if (is_joint(limb_ends[i]) && is_joint(limb_ends[i + 1]))
        result.limbs.emplace_back(limb_ends[i] - first, limb_ends[i + 1] - first);
    }
    return result;
  }
};

void read_categories(RecordFile& file, Dataset& dataset) {
  Positions index;
  const auto take = [&](CategoryRecord& record) {
    Category category{.id = required(record.id, "id"), .skeleton = record.skeleton()};
    category.name = record.name.value_or(category.id).text;
    if (is_new(category, dataset.categories, index, &Category::name)) {
      dataset.categories.push_back(std::move(category));
    } else {
      dataset.problems.add(kRepeatedRecord, [&] { return "category " + category.id.json(); });
    }
    if (dataset.categories.size() > kMaxCategories)
      throw InputError("a file may have {} categories", kMaxCategories);
  };
  require_list(file.read_list<CategoryRecord>("categories", take), dataset.file, "categories");
}

struct ImageRecord {
  std::optional<Id> id;
  Image image;

  void read(std::string_view key, JsonValue value) {
    if (key == "id") id = coco::read_id(value);
    if (key == "file_name") image.file = coco::read_id(value).text;
    if (key == "width") image.width = coco::read_count(value);
    if (key == "height") image.height = coco::read_count(value);
  }
};

void read_images(RecordFile& file, Dataset& dataset) {
  Positions index;
  const auto take = [&](ImageRecord& record) {
    Image& image = record.image;
    image.id = required(record.id, "id");
    if (is_new(image, dataset.images, index, &Image::file)) {
      dataset.images.push_back(std::move(image));
    } else {
      dataset.problems.add(kRepeatedRecord, [&] { return "image " + image.id.json(); });
    }
  };
  require_list(file.read_list<ImageRecord>("images", take), dataset.file, "images");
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
    if (key == "keypoints") object.keypoints = coco::read_numbers_leniently(value);
    if (key == "iscrowd") object.crowd = coco::read_flag(value);
    if (key == "segmentation") object.segmentation = coco::read_segmentation(value, short_parts);
  }

  /// The polygons are looked at here, while they are still in the cache.
  void finish(const Image& owner, int width, int height, Problems& problems) {
    const auto note = [&](const Fault& fault) {
      problems.add(fault, [&] { return cite(object, owner); });
    };
    for (int part = 0; part < short_parts; ++part) note(kShortPolygon);
    if (const auto* polygons = std::get_if<Polygons>(&object.segmentation)) {
      require_drawable(*polygons, width > 0 ? width : kWidestImage);
      const Rect bounds = bounds_of(*polygons);
      const double side = std::max(width, height);
      if (side > 0 && std::max({-bounds.x, -bounds.y, bounds.x + bounds.width - side,
                                bounds.y + bounds.height - side}) > side)
        note(kFarPoint);
      box = box.value_or(bounds);
    }
    if (const auto* mask = std::get_if<Rle>(&object.segmentation); mask != nullptr && !box)
      box = bounds_of(*mask);
    if (!box && !has_box_field)
      throw InputError(
          "it has no \"bbox\", and no mask to take one from.\nGive it [x, y, width, height], or remove it");
    object.box = box.value_or(Rect{});
    if (rotation == 0 || object.has_mask()) return;
    object.box = around_rotated(object.box, rotation);
    note(kRotated);
  }
};

int position_of(const Id& id, const coco::IdIndex& index, std::string_view key,
                std::string_view list) {
  if (const auto position = index.find(id)) return *position;
  throw InputError(
      "\"{}\" is {}, but \"{}\" has no such id.\nAdd it there, or remove the annotation", key,
      id.json(), list);
}

void read_annotations(RecordFile& file, Dataset& dataset) {
  const coco::IdIndex images(dataset.images);
  const coco::IdIndex categories(dataset.categories);
  std::vector<std::pair<int, int>> sizes(
      dataset.images.size());  // unlike the images, they fit in the cache
  std::ranges::transform(dataset.images, sizes.begin(),
                         [](const Image& image) { return std::pair(image.width, image.height); });
  // A file may list its objects in any order. They wait in that order, and each image's are then
  // moved at once: growing a hundred thousand vectors in turns takes longer than parsing.
  std::deque<Object> objects;
  std::vector<std::pair<int, size_t>> places;  // the image, and the index among `objects`
  const auto take = [&](Annotation& next) {
    const int image = position_of(required(next.image, "image_id"), images, "image_id", "images");
    next.object.category = position_of(required(next.category, "category_id"), categories,
                                       "category_id", "categories");
    if (next.object.id.text.empty()) next.object.id.text = fmt::format("[{}]", objects.size());
    next.finish(dataset.images[image], sizes[image].first, sizes[image].second, dataset.problems);
    places.emplace_back(image, objects.size());
    objects.push_back(std::move(next.object));
  };
  file.read_list<Annotation>("annotations", take);  // a test set may have none
  std::ranges::sort(places);
  for (auto first = places.begin(); first != places.end();) {
    const auto end = std::find_if(first, places.end(),
                                  [&](const auto& place) { return place.first != first->first; });
    std::vector<Object>& own = dataset.images[first->first].objects;
    own.reserve(end - first);
    for (; first != end; ++first) own.push_back(std::move(objects[first->second]));
  }
}

}  // namespace

Dataset read_coco(const std::filesystem::path& file) {
  RecordFile records(file);
  require_list(!records.is_list(), file, "images");
  Dataset dataset{.name = file.stem(), .file = file};
  read_images(records, dataset);
  read_categories(records, dataset);
  read_annotations(records, dataset);
  add_missing_skeletons(dataset);
  return dataset;
}

}  // namespace goshawk
