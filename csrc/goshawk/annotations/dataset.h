#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "goshawk/annotations/format.h"
#include "goshawk/annotations/geometry/polygon.h"
#include "goshawk/annotations/geometry/rle.h"
#include "goshawk/annotations/problems.h"
#include "goshawk/annotations/skeleton.h"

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
  bool placeholder = false;  // has no objects, and stands for the background or the whole project
  Skeleton skeleton;
  /// Of a model's class: the lowest score that counts as an object, if validation has found one.
  std::optional<double> threshold;
};

/// Empty for an object that has only a box.
using Segmentation = std::variant<std::monostate, Polygons, Rle>;

struct Object {
  Id id;             // in VOC and YOLO, its line
  int category = 0;  // index into Dataset::categories
  bool crowd = false;
  bool difficult = false;  // VOC's flag
  // For `repair_objects`. Until then an object is as pycocotools reads it.
  bool ignore = false;           // it belongs among the ignored ones
  bool brush = false;            // CVAT flags it as a crowd only because its mask is painted
  bool box_bounds_mask = false;  // the reader saw that it does, which saves a second look
  Rect box;
  std::optional<double> area;   // as stated
  std::optional<double> score;  // of one that a model has found
  Segmentation segmentation;
  /// As stated: for each keypoint x, y, and a flag that is above 0 if it is labelled.
  /// `require_keypoints` checks them.
  std::vector<double> keypoints;

  bool has_mask() const { return !std::holds_alternative<std::monostate>(segmentation); }
};

/// One of the values in the label image of a data set of label maps.
struct LabelValue {
  int value = 0;
  int category = 0;  // index into Dataset::categories
  int64_t pixels = 0;
};

struct Image {
  Id id;
  std::string file;  // as the annotations name it, until `locate_images` makes it a usable path
  std::string label_file;  // in all formats but COCO
  int width = 0;           // as labelled, after `orientation`; 0 until it is known
  int height = 0;
  int orientation = 1;  // the EXIF orientation that decoding applies
  bool unreadable = false;
  std::vector<Object> objects;
  std::vector<Object> ignored;             // neither objects nor background, for every class
  std::vector<LabelValue> label_values;    // of label maps, which have no objects
  std::vector<LabelValue> ignored_values;  // those that DATASETS.CLASS_MAP ignores
};

/// What the labelling tool showed of an image whose EXIF tag rotates or mirrors it.
enum class ExifFrame {
  kUnknown,
  kStored,   // the pixels as the file stores them
  kUpright,  // the image as a viewer shows it
  /// Label Studio's COCO files: upright, but they state the stored size and scale polygons by it.
  kUprightWithStoredSize,
};

struct Dataset {
  std::string name;
  std::filesystem::path file;  // or folder
  Format format = Format::kCoco;
  /// Set by a reader that knows which tool wrote the labels. `scan_images` goes by it wherever
  /// the stated sizes and the boxes leave a doubt, as they do for a half turn.
  ExifFrame exif_frame = ExifFrame::kUnknown;
  std::vector<Category> categories;  // in the file's order
  std::vector<Image> images;         // by id
  Problems problems;
  /// Once classes are chosen, the category that each of the file's names became, if any.
  std::map<std::string, std::optional<int>> listed_names;
};

constexpr int64_t kMaxImagePixels = int64_t{1} << 30;
constexpr size_t kMaxCategories = 65535;

/// Where an object is, for a message: "annotation 17 in images/42.jpg" or "labels/42.txt:3".
std::string cite(const Object& object, const Image& image);

/// The object's pixels in its image; all clear if it has no segmentation.
Rle mask_of(const Object& object, const Image& image);

/// The stated area, or else that of the mask, or else that of the box.
double area_of(const Object& object, const Image& image);

/// What a message calls one of its labels: "object" or "labelled pixel".
const char* label_noun(const Dataset& dataset);

/// The fraction of the pixels of a set of label maps that have a class.
double labelled_fraction(const Dataset& dataset);

/// For each category, the number of its objects, or of the label images that have it.
std::vector<int64_t> objects_per_category(const Dataset& dataset);

/// Throws InputError if the image's size is not stated, or past the limit.
void require_size(const Dataset& dataset, const Image& image);

/// Throws InputError if no object has a mask, or a mask does not fit its image. Counts the objects
/// that have none among the problems.
void require_masks(Dataset& dataset);

}  // namespace goshawk
