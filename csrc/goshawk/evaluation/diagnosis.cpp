#include "goshawk/evaluation/diagnosis.h"

#include <algorithm>

namespace goshawk {
namespace {

constexpr double kLeastIou = 0.5;

bool counts(const Object& object) {
  return !object.crowd && !object.difficult;
}

/// Hands each object of one image to the first detection that claims it.
class Matching {
 public:
  explicit Matching(const Image& image) : image_(image), taken_(image.objects.size()) {}

  /// The category of the free object that it overlaps most, of its own class or of any.
  std::optional<int> claim(const Result& result, bool own_class) {
    std::optional<size_t> best;
    double best_iou = kLeastIou;
    for (size_t i = 0; i < taken_.size(); ++i) {
      const Object& object = image_.objects[i];
      if (taken_[i] || !counts(object) || (own_class && object.category != result.category))
        continue;
      if (const double iou = object.box.iou(result.box.value_or(Rect())); iou >= best_iou)
        std::tie(best, best_iou) = std::pair(i, iou);
    }
    if (!best) return std::nullopt;
    taken_[*best] = true;
    return image_.objects[*best].category;
  }

  bool is_excused(const Result& result) const {
    const Rect box = result.box.value_or(Rect());
    const auto covers = [&](const Object& object) {
      return object.box.overlap(box) > kLeastIou * box.area();
    };
    return std::ranges::any_of(image_.ignored, covers) ||
           std::ranges::any_of(image_.objects, [&](const Object& object) {
             return !counts(object) && object.category == result.category && covers(object);
           });
  }

  /// The category of each object that is still free.
  std::vector<int> missed() const {
    std::vector<int> categories;
    for (size_t i = 0; i < taken_.size(); ++i) {
      if (!taken_[i] && counts(image_.objects[i])) categories.push_back(image_.objects[i].category);
    }
    return categories;
  }

 private:
  const Image& image_;
  std::vector<bool> taken_;
};

struct Verdict {
  double score = 0;
  bool is_right = false;
};

PrecisionCurve curve_of(std::vector<Verdict> verdicts, int64_t objects) {
  constexpr double kLeastStep = 0.01;
  constexpr size_t kMostPoints = 500;
  std::ranges::sort(verdicts, std::greater(), &Verdict::score);
  PrecisionCurve curve{.objects = objects};
  double right = 0;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    right += verdicts[i].is_right ? 1 : 0;
    const bool is_last = i + 1 == verdicts.size();
    if (!is_last && verdicts[i + 1].score == verdicts[i].score) continue;
    const OperatingPoint point{
        .threshold = verdicts[i].score,
        .precision = right / static_cast<double>(i + 1),
        .recall = right / static_cast<double>(std::max<int64_t>(objects, 1))};
    if (point.f1() > curve.best.f1()) {
      curve.best = point;
      // Any value in the gap does as well here, and its middle leaves most room on other images.
      curve.best.threshold = (point.threshold + (is_last ? 0 : verdicts[i + 1].score)) / 2;
    }
    const bool has_moved =
        curve.points.empty() || point.recall - curve.points.back().recall >= kLeastStep ||
        (curve.points.size() < kMostPoints &&
         std::abs(point.precision - curve.points.back().precision) >= 2 * kLeastStep);
    if (is_last || has_moved) curve.points.push_back(point);
  }
  return curve;
}

std::span<const Result> results_in(std::span<const Result> results, int image) {
  return std::ranges::equal_range(results, image, {}, &Result::image);
}

void draw_curves(const Dataset& truth, std::span<const Result> results, Diagnosis& diagnosis) {
  std::vector<std::vector<Verdict>> verdicts(truth.categories.size());
  std::vector<int64_t> objects(truth.categories.size());
  for (int image = 0; image < std::ssize(truth.images); ++image) {
    Matching matching(truth.images[image]);
    for (const int category : matching.missed()) ++objects[category];
    for (const Result& result : results_in(results, image)) {
      const bool is_right = matching.claim(result, /*own_class=*/true).has_value();
      if (is_right || !matching.is_excused(result))
        verdicts[result.category].push_back({.score = result.score, .is_right = is_right});
    }
  }
  std::vector<Verdict> all;
  int64_t total = 0;
  for (size_t category = 0; category < verdicts.size(); ++category) {
    all.insert(all.end(), verdicts[category].begin(), verdicts[category].end());
    total += objects[category];
    diagnosis.classes.push_back(curve_of(std::move(verdicts[category]), objects[category]));
  }
  diagnosis.overall = curve_of(std::move(all), total);
}

ImageErrors count_errors(const Image& image, std::span<const Result> results,
                         Diagnosis& diagnosis) {
  Matching matching(image);
  std::vector<const Result*> wrong;
  for (const Result& result : results) {
    if (result.score < diagnosis.overall.best.threshold) break;
    if (matching.claim(result, /*own_class=*/true)) {
      ++diagnosis.confusion[{result.category, result.category}];
    } else if (!matching.is_excused(result)) {
      wrong.push_back(&result);
    }
  }
  ImageErrors errors;
  for (const Result* result : wrong) {
    const std::optional<int> labelled = matching.claim(*result, /*own_class=*/false);
    ++diagnosis.confusion[{labelled.value_or(Diagnosis::kNothing), result->category}];
    ++(labelled ? errors.confused : errors.spurious);
  }
  for (const int category : matching.missed()) {
    ++diagnosis.confusion[{category, Diagnosis::kNothing}];
    ++errors.missed;
  }
  return errors;
}

}  // namespace

std::optional<double> Diagnosis::threshold_of(std::optional<int> category) const {
  if (overall.best.recall == 0) return std::nullopt;
  const bool has_own =
      category && classes[*category].objects >= kLeastObjects && classes[*category].best.recall > 0;
  return (has_own ? classes[*category] : overall).best.threshold;
}

Diagnosis diagnose(const Dataset& truth, std::span<const Result> results) {
  Diagnosis diagnosis;
  draw_curves(truth, results, diagnosis);
  for (int image = 0; image < std::ssize(truth.images); ++image) {
    ImageErrors errors = count_errors(truth.images[image], results_in(results, image), diagnosis);
    errors.image = image;
    if (errors.total() > 0) diagnosis.faulty_images.push_back(errors);
  }
  std::ranges::stable_sort(diagnosis.faulty_images, std::greater(), &ImageErrors::total);
  return diagnosis;
}

}  // namespace goshawk
