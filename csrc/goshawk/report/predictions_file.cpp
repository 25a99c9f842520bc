#include "goshawk/report/predictions_file.h"

#include <fmt/ranges.h>

#include <utility>

#include "goshawk/base/text.h"

namespace goshawk {
namespace {

std::string keypoints_json(const Result& result, const Skeleton& skeleton) {
  std::vector<std::string> joints;
  joints.reserve(result.keypoints.size());
  for (const auto& [x, y, confidence] : result.keypoints) {
    joints.push_back(fmt::format(R"({{"name": {}, "x": {:.3f}, "y": {:.3f}, "score": {:.4f}}})",
                                 json_string(skeleton.joints[joints.size()]), x, y, confidence));
  }
  return joints.empty() ? "" : fmt::format(R"(, "keypoints": [{}])", fmt::join(joints, ", "));
}

std::string detection_json(const Result& result, const Category& category) {
  const Rect box = result.bounds();
  const std::string mask =
      result.mask ? fmt::format(R"(, "segmentation": {{"size": [{}, {}], "counts": {}}})",
                                result.mask->height, result.mask->width,
                                json_string(encode_runs(result.mask->runs)))
                  : "";
  return fmt::format(
      R"({{"class": {}, "category_id": {}, "score": {:.6f}, "bbox": [{:.3f}, {:.3f}, {:.3f}, {:.3f}]{}{}}})",
      json_string(category.name), category.id.json(), result.score, box.x, box.y, box.width,
      box.height, mask, keypoints_json(result, category.skeleton));
}

}  // namespace

void PredictionsFile::add(const Picture& picture, std::span<const Result> results) {
  std::vector<std::string> lines;
  for (const Result& result : results)
    lines.push_back("\n  " + detection_json(result, classes_[result.category]));
  file_.write(std::exchange(is_empty_, false) ? "[\n" : ",\n");
  file_.write(fmt::format(R"({{"file": {}, {}"width": {}, "height": {}, "detections": [{}]}})",
                          json_string(picture.file.string()),
                          picture.frame ? fmt::format(R"("frame": {}, )", *picture.frame) : "",
                          picture.size.width, picture.size.height, fmt::join(lines, ",")));
}

void PredictionsFile::commit() {
  file_.write(is_empty_ ? "[]\n" : "\n]\n");
  file_.commit();
}

}  // namespace goshawk
