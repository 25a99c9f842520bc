#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

#include "goshawk/annotations/polygon.h"
#include "goshawk/annotations/rle.h"

namespace goshawk {

/// An id from a user's file. 12 and "12" are the same id, but each is written back as it came.
struct Id {
  std::string text;
  bool quoted = false;

  std::string json() const;
};

struct Category {
  Id id;
  std::string name;
};

/// Empty for an object that has only a box.
using Segmentation = std::variant<std::monostate, Polygons, Rle>;

struct Object {
  Id id;
  int category = 0;  // index into Dataset::categories
  bool crowd = false;
  Rect box;
  double area = 0;
  Segmentation segmentation;
};

struct Image {
  Id id;
  std::string file;  // as the annotations name it, until `locate_images` makes it a usable path
  int width = 0;
  int height = 0;
  std::vector<Object> objects;
};

struct Dataset {
  std::string name;
  std::filesystem::path file;
  std::vector<Category> categories;  // in the file's order
  std::vector<Image> images;         // by id
};

/// The object's pixels in its image; all clear if it has no segmentation.
Rle mask_of(const Object& object, const Image& image);

/// Throws InputError if the image's size is not stated, or past the limit.
void require_size(const Dataset& dataset, const Image& image);

/// Throws InputError if no object has a mask, or a mask does not fit its image.
void require_masks(const Dataset& dataset);

}  // namespace goshawk
