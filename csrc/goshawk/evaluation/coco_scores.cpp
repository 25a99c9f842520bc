#include "goshawk/evaluation/coco_scores.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <thread>

#include "goshawk/base/prefetcher.h"
#include "goshawk/evaluation/coco_matching.h"

namespace goshawk {
namespace {

using coco::kThresholds;

constexpr int kRecallPoints = 101;

/// What one of the twelve figures averages.
struct Figure {
  bool precision;  // or else recall
  coco::Size size = coco::kAll;
  int detections = std::numeric_limits<int>::max();
  int first_threshold = 0;
  int thresholds = kThresholds;
};

constexpr std::array<Figure, 12> kFigures = {{
    {.precision = true},
    {.precision = true, .first_threshold = 0, .thresholds = 1},
    {.precision = true, .first_threshold = 5, .thresholds = 1},
    {.precision = true, .size = coco::kSmall},
    {.precision = true, .size = coco::kMedium},
    {.precision = true, .size = coco::kLarge},
    {.precision = false, .detections = 1},
    {.precision = false, .detections = 10},
    {.precision = false},
    {.precision = false, .size = coco::kSmall},
    {.precision = false, .size = coco::kMedium},
    {.precision = false, .size = coco::kLarge},
}};

using CategoryFigures = std::array<std::optional<double>, kFigures.size()>;

struct ImageShare {
  std::vector<const Object*> objects;
  std::vector<const Result*> detections;
};

/// One category's objects and detections, by image.
using CategoryShare = std::map<int, ImageShare>;

/// The precision at each true positive, going down the sorted outcomes.
std::vector<double> precision_at_hits(const coco::Tally& tally, const Figure& figure,
                                      int threshold) {
  std::vector<double> precisions;
  double counted = 0;
  for (const coco::Outcome& outcome : tally.outcomes) {
    if (outcome.rank >= figure.detections || outcome.ignored[figure.size][threshold]) continue;
    ++counted;
    if (!outcome.matched[figure.size][threshold]) continue;
    precisions.push_back(static_cast<double>(precisions.size() + 1) /
                         (counted + std::numeric_limits<double>::epsilon()));
  }
  return precisions;
}

/// The mean, over recalls of 0, 0.01, ..., 1, of the best precision at that recall or above.
double average_precision(const std::vector<double>& precisions, double objects) {
  double sum = 0;
  double best = 0;
  size_t hits = precisions.size();
  for (int point = kRecallPoints - 1; point >= 0; --point) {
    for (; hits > 0 && static_cast<double>(hits) / objects >= point * 0.01; --hits) {
      best = std::max(best, precisions[hits - 1]);
    }
    sum += best;
  }
  return sum / kRecallPoints;
}

std::optional<double> measure(const coco::Tally& tally, const Figure& figure) {
  const auto objects = static_cast<double>(tally.objects[figure.size]);
  if (objects == 0) return std::nullopt;
  double sum = 0;
  for (int t = 0; t < figure.thresholds; ++t) {
    const auto precisions = precision_at_hits(tally, figure, figure.first_threshold + t);
    sum += figure.precision ? average_precision(precisions, objects)
                            : static_cast<double>(precisions.size()) / objects;
  }
  return sum / figure.thresholds;
}

CategoryFigures score_category(const Dataset& truth, const CategoryShare& category, Task task,
                               int limit) {
  coco::Tally tally;
  for (const auto& [image, share] : category) {
    coco::match_image(truth.images[image], share.objects, share.detections, task, limit, tally);
  }
  std::ranges::stable_sort(tally.outcomes, std::greater(), &coco::Outcome::score);
  CategoryFigures figures;
  std::ranges::transform(kFigures, figures.begin(),
                         [&](const Figure& figure) { return measure(tally, figure); });
  return figures;
}

}  // namespace

std::vector<std::string> CocoScores::names() const {
  return {"AP",  "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10", "AR" + std::to_string(limit),
          "ARs", "ARm",  "ARl"};
}

CocoScores score_coco(const Dataset& truth, std::span<const Result> results, Task task, int limit) {
  std::vector<CategoryShare> shares(truth.categories.size());
  for (int index = 0; const Image& image : truth.images) {
    for (const Object& object : image.objects)
      shares[object.category][index].objects.push_back(&object);
    ++index;
  }
  for (const Result& result : results)
    shares[result.category][result.image].detections.push_back(&result);

  Prefetcher<CategoryFigures> categories(
      [&](int64_t category) { return score_category(truth, shares[category], task, limit); }, 0,
      std::ssize(shares), static_cast<int>(std::thread::hardware_concurrency()));
  CocoScores scores{.task = task, .limit = limit};
  std::array<int, kFigures.size()> counts{};
  while (const auto figures = categories.next()) {
    scores.classes.push_back({.name = truth.categories[scores.classes.size()].name,
                              .ap = figures->front().value_or(-1)});
    for (size_t i = 0; i < counts.size(); ++i) {
      scores.stats[i] += (*figures)[i].value_or(0);
      counts[i] += (*figures)[i] ? 1 : 0;
    }
  }
  for (size_t i = 0; i < counts.size(); ++i) {
    scores.stats[i] = counts[i] > 0 ? scores.stats[i] / counts[i] : -1;
  }
  return scores;
}

}  // namespace goshawk
