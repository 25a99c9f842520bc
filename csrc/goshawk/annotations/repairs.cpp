#include "goshawk/annotations/repairs.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "goshawk/base/error.h"

namespace goshawk {
namespace {

constexpr double kRounding = 0.1;  // pixels; COCO's own boxes pass the border by hundredths

constexpr Fault kEmptyBox{"empty_box", "a box has no width or height, and is dropped"};
constexpr Fault kOutside{"box_outside_image", "a box lies outside its image, and is dropped"};
constexpr Fault kClipped{"clipped_box", "a box passes the border, and is clipped"};
constexpr Fault kBoxFromMask{"box_from_mask",
                             "a box has no width or height, and is taken from the mask"};
constexpr Fault kWrongArea{
    "wrong_area",
    "an area is not positive, or is the box's and not the mask's, and is worked out anew"};
constexpr Fault kRepeatedId{"repeated_annotation_id",
                            "an annotation has the id of another, and both are kept"};

bool is_empty(const Rect& box) {
  const bool has_extent = box.width > 0 && box.height > 0;  // false for NaN too
  return !has_extent;
}

Rect clipped(const Rect& box, const Image& image) {
  const double left = std::max(box.x, 0.0);
  const double top = std::max(box.y, 0.0);
  return {.x = left,
          .y = top,
          .width = std::min<double>(box.x + box.width, image.width) - left,
          .height = std::min<double>(box.y + box.height, image.height) - top};
}

bool passes_border(const Rect& box, const Image& image) {
  return std::max({-box.x, -box.y, box.x + box.width - image.width,
                   box.y + box.height - image.height}) > kRounding;
}

bool has_wrong_area(const Object& object, const Image& image) {
  if (!object.area || object.crowd) return false;  // no score reads a crowd's
  if (*object.area <= 0) return true;
  const double of_box = object.box.width * object.box.height;
  if (!object.has_mask() || std::abs(*object.area - of_box) > 0.01 * of_box) return false;
  const auto* polygons = std::get_if<Polygons>(&object.segmentation);
  const double of_mask = polygons != nullptr ? area_of(*polygons)
                                             : static_cast<double>(area_of(mask_of(object, image)));
  return of_mask < 0.95 * of_box;
}

struct Repairer {
  Dataset& dataset;
  BadBoxes bad_boxes;

  /// Returns whether the object stays.
  bool repair(Object& object, const Image& image) const {
    const auto note = [&](const Fault& fault) {
      dataset.problems.add(fault, [&] { return cite(object, image); });
    };
    const auto* polygons = std::get_if<Polygons>(&object.segmentation);
    if (is_empty(object.box) && object.has_mask()) {
      const Rect bounds =
          polygons != nullptr ? bounds_of(*polygons) : bounds_of(mask_of(object, image));
      if (!is_empty(bounds)) note(kBoxFromMask);
      if (!is_empty(bounds)) object.box = bounds;
    }
    if (is_empty(clipped(object.box, image))) {
      if (bad_boxes == BadBoxes::kRefuse) refuse(object, image);
      note(is_empty(object.box) ? kEmptyBox : kOutside);
      return false;
    }
    if (has_wrong_area(object, image)) {
      note(kWrongArea);
      object.area.reset();
    }
    if (passes_border(object.box, image)) {
      note(kClipped);
      object.box = clipped(object.box, image);
      if (!object.has_mask()) object.area.reset();
    }
    return true;
  }

  [[noreturn]] void refuse(const Object& object, const Image& image) const {
    const Rect& box = object.box;
    throw InputError(
        "{}: {} has the box [{}, {}, {}, {}], of which nothing is inside the image of {}×{}.\nCorrect it, or set DATASETS.BAD_BOXES to drop.",
        dataset.file.string(), cite(object, image), box.x, box.y, box.width, box.height,
        image.width, image.height);
  }
};

void note_repeated_ids(Dataset& dataset) {
  const std::hash<std::string> hash;
  std::vector<size_t> hashes;
  for (const Image& image : dataset.images) {
    for (const Object& object : image.objects) hashes.push_back(hash(object.id.text));
  }
  std::ranges::sort(hashes);
  if (std::ranges::adjacent_find(hashes) == hashes.end()) return;  // as a rule, and far quicker
  std::unordered_set<std::string_view> seen;
  for (const Image& image : dataset.images) {
    for (const Object& object : image.objects) {
      if (!seen.insert(object.id.text).second)
        dataset.problems.add(kRepeatedId, [&] { return cite(object, image); });
    }
  }
}

}  // namespace

void repair_objects(Dataset& dataset, BadBoxes bad_boxes) {
  if (dataset.format == Format::kCoco) note_repeated_ids(dataset);
  const Repairer repairer{.dataset = dataset, .bad_boxes = bad_boxes};
  for (Image& image : dataset.images) {
    for (std::vector<Object>* objects : {&image.objects, &image.ignored}) {
      for (Object& object : *objects) {
        if (!repairer.repair(object, image)) object.box = {};
      }
      std::erase_if(*objects, [](const Object& object) { return is_empty(object.box); });
    }
  }
}

}  // namespace goshawk
