// The classes of COCO-Stuff, Cityscapes and ADE20k, in the order of their published models.

#include <fmt/format.h>
#include <array>
#include <ranges>
#include "goshawk/annotations/coco_classes.h"
#include "goshawk/annotations/pixel_classes.h"

namespace goshawk {
namespace {

// clang-format off
/// By id, from 92.
constexpr std::array<std::string_view, 91> kStuff = {
    "banner", "blanket", "branch", "bridge", "building-other", "bush", "cabinet", "cage",
    "cardboard", "carpet", "ceiling-other", "ceiling-tile", "cloth", "clothes", "clouds",
    "counter", "cupboard", "curtain", "desk-stuff", "dirt", "door-stuff", "fence", "floor-marble",
    "floor-other", "floor-stone", "floor-tile", "floor-wood", "flower", "fog", "food-other",
    "fruit", "furniture-other", "grass", "gravel", "ground-other", "hill", "house", "leaves",
    "light", "mat", "metal", "mirror-stuff", "moss", "mountain", "mud", "napkin", "net", "paper",
    "pavement", "pillow", "plant-other", "plastic", "platform", "playingfield", "railing",
    "railroad", "river", "road", "rock", "roof", "rug", "salad", "sand", "sea", "shelf",
    "sky-other", "skyscraper", "snow", "solid-other", "stairs", "stone", "straw",
    "structural-other", "table", "tent", "textile-other", "towel", "tree", "vegetable",
    "wall-brick", "wall-concrete", "wall-other", "wall-panel", "wall-stone", "wall-tile",
    "wall-wood", "water-other", "waterdrops", "window-blind", "window-other", "wood",
};

/// By value, from 0. The benchmark leaves out those that have no name here.
constexpr std::array<std::string_view, 34> kCityscapes = {
    "", "", "", "", "", "", "", "road", "sidewalk", "", "", "building", "wall", "fence", "", "",
    "", "pole", "", "traffic light", "traffic sign", "vegetation", "terrain", "sky", "person",
    "rider", "car", "truck", "bus", "", "", "train", "motorcycle", "bicycle",
};

/// By value, from 1.
constexpr std::array<std::string_view, 150> kAde20k = {
    "wall", "building", "sky", "floor", "tree", "ceiling", "road", "bed", "windowpane", "grass",
    "cabinet", "sidewalk", "person", "earth", "door", "table", "mountain", "plant", "curtain",
    "chair", "car", "water", "painting", "sofa", "shelf", "house", "sea", "mirror", "rug", "field",
    "armchair", "seat", "fence", "desk", "rock", "wardrobe", "lamp", "bathtub", "railing",
    "cushion", "base", "box", "column", "signboard", "chest of drawers", "counter", "sand", "sink",
    "skyscraper", "fireplace", "refrigerator", "grandstand", "path", "stairs", "runway", "case",
    "pool table", "pillow", "screen door", "stairway", "river", "bridge", "bookcase", "blind",
    "coffee table", "toilet", "flower", "book", "hill", "bench", "countertop", "stove", "palm",
    "kitchen island", "computer", "swivel chair", "boat", "bar", "arcade machine", "hovel", "bus",
    "towel", "light", "truck", "tower", "chandelier", "awning", "streetlight", "booth",
    "television receiver", "airplane", "dirt track", "apparel", "pole", "land", "bannister",
    "escalator", "ottoman", "bottle", "buffet", "poster", "stage", "van", "ship", "fountain",
    "conveyer belt", "canopy", "washer", "plaything", "swimming pool", "stool", "barrel", "basket",
    "waterfall", "tent", "bag", "minibike", "cradle", "oven", "ball", "food", "step", "tank",
    "trade name", "microwave", "pot", "animal", "bicycle", "lake", "dishwasher", "screen",
    "blanket", "sculpture", "hood", "sconce", "vase", "traffic light", "tray", "ashcan", "fan",
    "pier", "crt screen", "plate", "monitor", "bulletin board", "shower", "radiator", "glass",
    "clock", "flag",
};
// clang-format on

/// The first name has the id `id`, and a value is its id less `shift`.
void add(PixelClasses& classes, std::span<const std::string_view> names, int id, int shift) {
  for (const std::string_view name : names) {
    if (name.empty()) {
      classes.ignored.insert(id - shift);
    } else {
      classes.by_value[id - shift] = {.id = {std::to_string(id)}, .name = std::string(name)};
    }
    ++id;
  }
}

}  // namespace

std::optional<PixelClasses> public_pixel_classes(std::string_view name) {
  PixelClasses classes{.source = fmt::format("those of {}", name)};
  if (name == "coco-stuff") {
    for (const Category& thing : coco_classes_for(81))
      classes.by_value[std::stoi(thing.id.text) - 1] = thing;
    add(classes, kStuff, 92, 1);
  } else if (name == "cityscapes") {
    add(classes, kCityscapes, 0, 0);
  } else if (name == "ade20k") {
    classes.ignored = {0};
    add(classes, kAde20k, 1, 0);
  } else {
    return std::nullopt;
  }
  return classes;
}

std::vector<Category> public_pixel_classes_for(int count) {
  for (const char* name : {"coco-stuff", "cityscapes", "ade20k"}) {
    const PixelClasses known = public_pixel_classes(name).value_or(PixelClasses());
    const auto classes = known.by_value | std::views::values;
    if (std::ssize(classes) == count) return {classes.begin(), classes.end()};
  }
  return {};
}

}  // namespace goshawk
