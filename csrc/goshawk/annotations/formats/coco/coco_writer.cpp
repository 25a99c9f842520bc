#include "goshawk/annotations/formats/coco/coco_writer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

#include "goshawk/annotations/keypoints.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

constexpr Fault kDifficult{"lost_difficult_flag",
                           "an object is difficult, which COCO cannot say, and is a plain one"};
constexpr Fault kIgnored{
    "ignored_as_crowd",
    "a region is ignored for every class, and is written with \"ignore\": 1 as a crowd of the first"};
constexpr Fault kFlipPairs{
    "lost_flip_pairs",
    "COCO cannot say which keypoints of a class swap in a horizontal flip; set DATASETS.KEYPOINT_FLIP_PAIRS"};

/// Tells whether ids are whole numbers from `least`, and all distinct.
struct IdCheck {
  int64_t least = 0;
  bool usable = true;
  std::unordered_set<int64_t> seen;

  void add(const Id& id) {
    const int64_t number = parse_integer(id.text).value_or(-1);
    usable = usable && number >= least && seen.insert(number).second;
  }

  int64_t of(const Id& id, int64_t position) const {
    return usable ? parse_integer(id.text).value_or(position) : position;
  }
};

std::string category_json(const Category& category, Problems& losses) {
  std::string json = fmt::format(R"({{"id": {}, "name": {}, "supercategory": "")",
                                 category.id.json(), json_string(category.name));
  const Skeleton& skeleton = category.skeleton;
  if (skeleton.size() == 0) return json + '}';
  std::vector<std::string> names(skeleton.keypoints.size());
  std::ranges::transform(skeleton.keypoints, names.begin(), json_string);
  std::vector<std::array<int, 2>> edges;
  edges.reserve(skeleton.edges.size());
  for (const auto& [from, to] : skeleton.edges) edges.push_back({from + 1, to + 1});
  json += fmt::format(R"(, "keypoints": [{}], "skeleton": {})", fmt::join(names, ", "), edges);
  const Skeleton implied = skeleton_of(skeleton.keypoints);
  if (skeleton.sigmas != implied.sigmas) json += fmt::format(R"(, "sigmas": {})", skeleton.sigmas);
  if (skeleton.mirrored != implied.mirrored)
    losses.add(kFlipPairs, [&] { return json_string(category.name); });
  return json + '}';
}

/// As in COCO itself, only a crowd's runs are a list.
std::string segmentation_json(const Object& object) {
  if (const auto* polygons = std::get_if<Polygons>(&object.segmentation))
    return fmt::format("{}", *polygons);
  const auto* mask = std::get_if<Rle>(&object.segmentation);
  if (mask == nullptr) return "[]";
  return fmt::format(
      R"({{"size": [{}, {}], "counts": {}}})", mask->height, mask->width,
      object.crowd ? fmt::format("{}", mask->runs) : json_string(encode_runs(mask->runs)));
}

std::string keypoints_json(std::vector<double> keypoints, int count) {
  keypoints.resize(size_t{3} * count);
  int labelled = 0;
  for (size_t flag = 2; flag < keypoints.size(); flag += 3) labelled += keypoints[flag] > 0 ? 1 : 0;
  return fmt::format(R"(, "keypoints": {}, "num_keypoints": {})", keypoints, labelled);
}

class Writer {
 public:
  Writer(const Dataset& dataset, AtomicFile& file, Problems& losses)
      : dataset_(&dataset), file_(&file), losses_(&losses) {
    image_ids_.usable = object_ids_.usable = dataset.format == Format::kCoco;
    for (const Image& image : dataset.images) {
      image_ids_.add(image.id);
      for (const Object& object : image.objects) object_ids_.add(object.id);
      for (const Object& object : image.ignored) object_ids_.add(object.id);
    }
  }

  void run() {
    text_ = R"({"info": {"description": "Written by Goshawk"}, "licenses": [])";
    start_list("categories");
    for (const Category& category : dataset_->categories) add(category_json(category, *losses_));
    text_ += ']';
    start_list("images");
    for (int64_t position = 1; const Image& image : dataset_->images) {
      add(fmt::format(R"({{"id": {}, "file_name": {}, "width": {}, "height": {}}})",
                      image_ids_.of(image.id, position++), json_string(image.file), image.width,
                      image.height));
    }
    text_ += ']';
    start_list("annotations");
    for (int64_t position = 1; const Image& image : dataset_->images) {
      const int64_t image_id = image_ids_.of(image.id, position++);
      for (const Object& object : image.objects) add_object(object, image, image_id, false);
      for (const Object& object : image.ignored) add_object(object, image, image_id, true);
    }
    file_->write(text_ + "]}\n");
  }

 private:
  void start_list(std::string_view name) {
    text_ += fmt::format(",\n\"{}\": [", name);
    separator_ = "\n";
  }

  void add(const std::string& record) {
    text_.append(std::exchange(separator_, ",\n")).append(record);
    if (text_.size() > kMebibyte) file_->write(std::exchange(text_, {}));
  }

  void add_object(const Object& object, const Image& image, int64_t image_id, bool ignored) {
    if (ignored || object.difficult)
      losses_->add(ignored ? kIgnored : kDifficult, [&] { return cite(object, image); });
    const Category& category = dataset_->categories[ignored ? 0 : object.category];
    const Rect& box = object.box;
    add(fmt::format(
        R"({{"id": {}, "image_id": {}, "category_id": {}, "bbox": [{}, {}, {}, {}], "area": {}, "iscrowd": {}, "segmentation": {}{}{}}})",
        object_ids_.of(object.id, ++objects_), image_id, category.id.json(), box.x, box.y,
        box.width, box.height, area_of(object, image), object.crowd || ignored ? 1 : 0,
        segmentation_json(object),
        has_keypoints_ ? keypoints_json(object.keypoints, category.skeleton.size()) : "",
        ignored ? R"(, "ignore": 1)" : ""));
  }

  const Dataset* dataset_;
  AtomicFile* file_;
  Problems* losses_;
  // If any class has them, pycocotools asks every annotation for its keypoints.
  bool has_keypoints_ = most_keypoints(dataset_->categories) > 0;
  IdCheck image_ids_;
  IdCheck object_ids_{.least = 1};  // pycocotools never matches an annotation of id 0
  int64_t objects_ = 0;
  std::string text_;
  const char* separator_ = "";
};

}  // namespace

void write_coco(const Dataset& dataset, AtomicFile& file, Problems& losses) {
  Writer(dataset, file, losses).run();
}

}  // namespace goshawk
