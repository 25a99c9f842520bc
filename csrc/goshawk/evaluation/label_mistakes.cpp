#include "goshawk/evaluation/label_mistakes.h"

#include "goshawk/annotations/predictions.h"

namespace goshawk {
namespace {

using Kind = LabelMistake::Kind;

constexpr double kSameObject = 0.5;  // IoUs
constexpr double kWellPlaced = 0.75;
constexpr double kNearby = 0.1;

/// 0 at `from`, 1 at `to`, and flat beyond them.
double ramp(double value, double from, double to) {
  return std::clamp((value - from) / (to - from), 0.0, 1.0);
}

/// The best detection of each object, whatever its class.
std::vector<const Result*> distinct(std::span<const Result> detections,
                                    std::span<const Category> categories) {
  constexpr double kRepeat = 0.7;
  std::vector<const Result*> kept;
  for (const Result& one : detections) {
    const auto repeats = [&](const Result* other) {
      return other->bounds().iou(one.bounds()) > kRepeat;
    };
    if (one.score >= categories[one.category].threshold.value_or(kUsualThreshold) / 2 &&
        std::ranges::none_of(kept, repeats))
      kept.push_back(&one);
  }
  return kept;
}

/// The object of each detection, if any. Sure detections and close boxes are paired first.
std::vector<std::optional<int>> pair_up(const Image& image,
                                        std::span<const Result* const> detections) {
  std::vector<std::tuple<double, size_t, int>> pairs;
  for (size_t i = 0; i < detections.size(); ++i) {
    for (int j = 0; j < std::ssize(image.objects); ++j) {
      const Object& object = image.objects[j];
      const double iou = object.box.iou(detections[i]->bounds());
      const bool is_own = object.category == detections[i]->category;
      if (!object.crowd && iou >= (is_own ? kNearby : kSameObject))
        pairs.emplace_back(iou * std::sqrt(detections[i]->score) * (is_own ? 1 : 0.9), i, j);
    }
  }
  std::ranges::sort(pairs, std::greater());
  std::vector<std::optional<int>> objects(detections.size());
  std::vector<bool> is_taken(image.objects.size());
  for (const auto& [closeness, i, j] : pairs) {
    if (objects[i] || is_taken[j]) continue;
    objects[i] = j;
    is_taken[j] = true;
  }
  return objects;
}

/// The best score of a detection that agrees with the label.
double support_of(const Object& object, std::span<const Result> detections, double least_iou) {
  const auto found = std::ranges::find_if(detections, [&](const Result& one) {
    return one.category == object.category && object.box.iou(one.bounds()) >= least_iou;
  });
  return found == detections.end() ? 0 : found->score;
}

/// A detection on a labelled object is more likely a second one of it, or of a part.
double doubt_of_absence(const Image& image, const Result& detection) {
  const Rect box = detection.bounds();
  double taken = 0;
  for (const Object& object : image.ignored)
    taken = std::max(taken, 2 * object.box.overlap(box) / box.area());
  for (const Object& object : image.objects) {
    const double inside =
        object.category == detection.category ? object.box.overlap(box) / box.area() : 0;
    taken = std::max({taken, ramp(object.box.iou(box), 0.2, 0.6),
                      object.crowd ? 2 * inside : ramp(inside, 0.6, 1.1)});
  }
  return detection.score * (1 - taken);
}

}  // namespace

const char* name_of(Kind kind) {
  if (kind == Kind::kMissing) return "missing";
  return kind == Kind::kWrongClass ? "wrong class" : "badly placed";
}

std::vector<LabelMistake> find_label_mistakes(const Image& image,
                                              std::span<const Result> detections,
                                              std::span<const Category> categories) {
  constexpr double kLeastDoubt = 0.1;
  const std::vector<const Result*> found = distinct(detections, categories);
  std::vector<LabelMistake> mistakes;
  for (size_t i = 0; const std::optional<int> index : pair_up(image, found)) {
    const Result& detection = *found[i++];
    LabelMistake mistake{
        .object = index,
        .detection = {
            .category = detection.category, .score = detection.score, .box = detection.bounds()}};
    if (!index) {
      mistake.doubt = doubt_of_absence(image, detection);
    } else if (const Object& object = image.objects[*index];
               object.category == detection.category) {
      mistake.kind = Kind::kBadlyPlaced;
      mistake.doubt = (detection.score - support_of(object, detections, kWellPlaced)) *
                      ramp(object.box.iou(detection.bounds()), kWellPlaced, kSameObject);
    } else if (categories[object.category].threshold) {
      mistake.kind = Kind::kWrongClass;
      mistake.doubt = detection.score - support_of(object, detections, kSameObject);
    }
    if (mistake.doubt >= kLeastDoubt) mistakes.push_back(std::move(mistake));
  }
  return mistakes;
}

double value_of_labelling(std::span<const Result> detections, std::span<const Category> classes,
                          std::span<const double> weights) {
  constexpr size_t kMost = 10;  // so that a crowd does not count for its size alone
  std::vector<double> values;
  for (const Result& one : detections) {
    const double threshold =
        std::clamp(classes[one.category].threshold.value_or(kUsualThreshold), 0.01, 0.99);
    const double nearness = ramp(one.score, one.score < threshold ? 0 : 1, threshold);
    values.push_back(weights[one.category] * nearness * nearness);
  }
  std::ranges::sort(values, std::greater());
  values.resize(std::min(values.size(), kMost));
  return std::reduce(values.begin(), values.end());
}

}  // namespace goshawk
