#include "goshawk/annotations/results.h"

#include <iterator>

#include "goshawk/annotations/coco_json.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

using coco::JsonValue;
using coco::required;

struct Record {
  std::optional<Id> image;
  std::optional<Id> category;
  std::optional<double> score;
  std::optional<Rect> box;
  Segmentation segmentation;
  int short_parts = 0;

  void read(std::string_view key, JsonValue value) {
    if (key == "image_id") image = coco::read_id(value);
    if (key == "category_id") category = coco::read_id(value);
    if (key == "score") score = coco::read_number(value);
    if (key == "bbox") box = coco::read_box(value);
    if (key == "segmentation") segmentation = coco::read_segmentation(value, short_parts);
  }

  std::optional<Rle> mask(const Dataset& truth, const Image& owner, Task task) {
    if (std::holds_alternative<std::monostate>(segmentation)) {
      if (task == Task::kMasks)
        throw InputError("it has no \"segmentation\".\nTo score boxes, use the task bbox");
      required(box, "bbox");
      return std::nullopt;
    }
    if (task == Task::kBoxes && box) return std::nullopt;
    require_size(truth, owner);
    if (const auto* polygons = std::get_if<Polygons>(&segmentation))
      require_drawable(*polygons, owner.width);
    Rle pixels = mask_of({.segmentation = std::move(segmentation)}, owner);
    if (pixels.height != owner.height || pixels.width != owner.width) {
      throw InputError(
          "its mask has the size [{}, {}], but image {} has [{}, {}].\nPaste masks at the image's own size",
          pixels.height, pixels.width, owner.id.json(), owner.height, owner.width);
    }
    return pixels;
  }
};

}  // namespace

std::string_view name_of(Task task) {
  return task == Task::kBoxes ? "bbox" : "segm";
}

std::vector<Result> read_results(const fs::path& file, const Dataset& truth, Task task) {
  const coco::IdIndex images(truth.images);
  const coco::IdIndex categories(truth.categories);
  std::vector<Result> results;
  int64_t unknown = 0;
  const auto take = [&](Record& next) {
    const Id& image_id = required(next.image, "image_id");
    const auto image = images.find(image_id);
    if (!image) {
      throw InputError(
          "\"image_id\" is {}, but {} has no such image.\nAre these the results for that file? Check both",
          image_id.json(), truth.file.string());
    }
    const auto category = categories.find(required(next.category, "category_id"));
    if (!category) {
      ++unknown;
    } else {
      results.push_back({.image = *image,
                         .category = *category,
                         .score = required(next.score, "score"),
                         .box = next.box,
                         .mask = next.mask(truth, truth.images[*image], task)});
    }
  };
  coco::RecordFile records(file);
  if (!records.is_list()) {
    throw InputError(
        "{} is not a list of detections.\nExpected [{{\"image_id\": ..., \"category_id\": ..., \"score\": ...}}, ...].",
        file.string());
  }
  records.read_list<Record>("", take);
  if (unknown > 0) {
    log::warn("{}: {} detections have a category that {} does not list, and are not scored.",
              file.string(), unknown, truth.file.string());
  }
  return results;
}

void write_results(const fs::path& file, std::span<const Result> results, const Dataset& truth,
                   Task task) {
  std::string text = "[";
  const auto out = std::back_inserter(text);
  for (const Result& result : results) {
    fmt::format_to(out, R"({}{{"image_id": {}, "category_id": {}, )", text.size() > 1 ? ",\n" : "",
                   truth.images[result.image].id.json(),
                   truth.categories[result.category].id.json());
    if (task == Task::kBoxes && result.box) {
      const Rect& box = *result.box;
      fmt::format_to(out, R"("bbox": [{}, {}, {}, {}], )", box.x, box.y, box.width, box.height);
    } else if (result.mask) {
      fmt::format_to(out, R"("segmentation": {{"size": [{}, {}], "counts": {}}}, )",
                     result.mask->height, result.mask->width,
                     json_string(encode_runs(result.mask->runs)));
    }
    fmt::format_to(out, R"("score": {}}})", result.score);
  }
  text += "]\n";
  write_atomically(file, text);
}

}  // namespace goshawk
