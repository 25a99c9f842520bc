#include "goshawk/evaluation/voc_scores.h"

#include <algorithm>
#include <set>

namespace goshawk {
namespace {

constexpr double kLeastIou = 0.5;
constexpr int kRecallPoints = 11;

/// maskrcnn-benchmark counts the last pixel of each side twice, and its published figures with it.
constexpr double kExtraPixel = 1;

Rect lengthened(const Rect& box, double extra) {
  return {box.x, box.y, std::max(box.width + extra, 0.0), std::max(box.height + extra, 0.0)};
}

/// The object of the category that the box overlaps most, taken or not, if that is enough.
const Object* best_object(const Image& image, int category, const Rect& box, double extra) {
  const Object* best = nullptr;
  double best_iou = 0;
  for (const Object& object : image.objects) {
    if (object.category != category) continue;
    const double iou = box.iou(lengthened(object.box, extra));
    if (iou < kLeastIou || iou <= best_iou) continue;
    best = &object;
    best_iou = iou;
  }
  return best;
}

bool is_in_ignored_object(const Image& image, const Rect& box, double extra) {
  return std::ranges::any_of(image.ignored, [&](const Object& object) {
    return box.area() > 0 && box.overlap(lengthened(object.box, extra)) >= kLeastIou * box.area();
  });
}

/// `detections` are of one category, from the best down.
double average_precision(const Dataset& truth, const std::vector<const Result*>& detections,
                         double objects, double extra) {
  std::array<double, kRecallPoints> best_precision{};
  std::set<const Object*> found;
  double counted = 0;
  for (const Result* detection : detections) {
    const Image& image = truth.images[detection->image];
    const Rect box = lengthened(detection->box.value_or(Rect{}), extra);
    const Object* const object = best_object(image, detection->category, box, extra);
    if (object != nullptr ? object->difficult : is_in_ignored_object(image, box, extra)) continue;
    ++counted;
    if (object != nullptr) found.insert(object);
    const auto hits = static_cast<double>(found.size());
    for (int point = 0; point < kRecallPoints && hits / objects >= point * 0.1; ++point)
      best_precision[point] = std::max(best_precision[point], hits / counted);
  }
  double sum = 0;
  for (const double precision : best_precision) sum += precision;
  return sum / kRecallPoints;
}

}  // namespace

VocScores score_voc(const Dataset& truth, std::span<const Result> results) {
  std::vector<double> objects(truth.categories.size());
  for (const Image& image : truth.images) {
    for (const Object& object : image.objects) objects[object.category] += object.difficult ? 0 : 1;
  }
  std::vector<std::vector<const Result*>> detections(objects.size());
  for (const Result& result : results) detections[result.category].push_back(&result);
  for (auto& own : detections) std::ranges::stable_sort(own, std::greater(), &Result::score);

  const auto mean_of = [&](double extra, std::vector<ClassScore>& classes) {
    double sum = 0;
    int scored = 0;
    for (size_t category = 0; category < objects.size(); ++category) {
      ClassScore& score = classes.emplace_back(truth.categories[category].name);
      if (objects[category] == 0) continue;
      score.value = average_precision(truth, detections[category], objects[category], extra);
      sum += score.value;
      ++scored;
    }
    return scored > 0 ? sum / scored : -1;
  };
  VocScores scores;
  scores.mean_ap = mean_of(kExtraPixel, scores.classes);
  scores.devkit_mean_ap = mean_of(0, scores.devkit_classes);
  return scores;
}

}  // namespace goshawk
