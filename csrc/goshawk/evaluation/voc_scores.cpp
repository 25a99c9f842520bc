#include "goshawk/evaluation/voc_scores.h"

#include <algorithm>
#include <set>

namespace goshawk {
namespace {

constexpr double kLeastIou = 0.5;
constexpr int kRecallPoints = 11;

// maskrcnn-benchmark counts the last pixel of each side twice, and its published figures with it.
double area_of(double width, double height) {
  return std::max(width + 1, 0.0) * std::max(height + 1, 0.0);
}

double overlap_of(const Rect& a, const Rect& b) {
  return area_of(std::min(a.x + a.width, b.x + b.width) - std::max(a.x, b.x),
                 std::min(a.y + a.height, b.y + b.height) - std::max(a.y, b.y));
}

/// The object of the category that the box overlaps most, taken or not, if that is enough.
const Object* best_object(const Image& image, int category, const Rect& box) {
  const Object* best = nullptr;
  double best_iou = 0;
  for (const Object& object : image.objects) {
    if (object.category != category) continue;
    const double overlap = overlap_of(box, object.box);
    const double iou = overlap / (area_of(box.width, box.height) +
                                  area_of(object.box.width, object.box.height) - overlap);
    if (iou < kLeastIou || iou <= best_iou) continue;
    best = &object;
    best_iou = iou;
  }
  return best;
}

bool is_in_ignored_object(const Image& image, const Rect& box) {
  return std::ranges::any_of(image.ignored, [&](const Object& object) {
    return overlap_of(box, object.box) >= kLeastIou * area_of(box.width, box.height);
  });
}

double average_precision(const Dataset& truth, std::vector<const Result*> detections,
                         double objects) {
  std::ranges::stable_sort(detections, std::greater(), &Result::score);
  std::array<double, kRecallPoints> best_precision{};
  std::set<const Object*> found;
  double counted = 0;
  for (const Result* detection : detections) {
    const Image& image = truth.images[detection->image];
    const Rect box = detection->box.value_or(Rect{});
    const Object* const object = best_object(image, detection->category, box);
    if (object != nullptr ? object->difficult : is_in_ignored_object(image, box)) continue;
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

  VocScores scores;
  double sum = 0;
  int scored = 0;
  for (size_t category = 0; category < objects.size(); ++category) {
    ClassScore& score = scores.classes.emplace_back(truth.categories[category].name);
    if (objects[category] == 0) continue;
    score.value = average_precision(truth, std::move(detections[category]), objects[category]);
    sum += score.value;
    ++scored;
  }
  if (scored > 0) scores.mean_ap = sum / scored;
  return scores;
}

}  // namespace goshawk
