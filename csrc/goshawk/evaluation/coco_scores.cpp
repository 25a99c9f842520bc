#include "goshawk/evaluation/coco_scores.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include "goshawk/evaluation/coco_matching.h"
#include "goshawk/evaluation/precision_envelope.h"
#include "goshawk/evaluation/proposal_recall.h"

namespace goshawk {
namespace {

using coco::kThresholds;

/// What one figure averages.
struct Figure {
  bool precision;  // or else recall
  coco::Size size = coco::kAll;
  std::optional<int> low_limit;  // index into kLowLimits
  int first_threshold = 0;
  int thresholds = kThresholds;
};

constexpr std::array<Figure, 12> kBoxFigures = {{
    {.precision = true},
    {.precision = true, .first_threshold = 0, .thresholds = 1},
    {.precision = true, .first_threshold = 5, .thresholds = 1},
    {.precision = true, .size = coco::kSmall},
    {.precision = true, .size = coco::kMedium},
    {.precision = true, .size = coco::kLarge},
    {.precision = false, .low_limit = 0},
    {.precision = false, .low_limit = 1},
    {.precision = false},
    {.precision = false, .size = coco::kSmall},
    {.precision = false, .size = coco::kMedium},
    {.precision = false, .size = coco::kLarge},
}};

constexpr std::array<Figure, 10> kKeypointFigures = {{
    {.precision = true},
    {.precision = true, .first_threshold = 0, .thresholds = 1},
    {.precision = true, .first_threshold = 5, .thresholds = 1},
    {.precision = true, .size = coco::kMedium},
    {.precision = true, .size = coco::kLarge},
    {.precision = false},
    {.precision = false, .first_threshold = 0, .thresholds = 1},
    {.precision = false, .first_threshold = 5, .thresholds = 1},
    {.precision = false, .size = coco::kMedium},
    {.precision = false, .size = coco::kLarge},
}};

std::span<const Figure> figures_of(EvalType type) {
  return type == EvalType::kKeypoints ? std::span<const Figure>(kKeypointFigures) : kBoxFigures;
}

using CategoryFigures = std::array<std::optional<double>, kBoxFigures.size()>;

std::optional<double> measure(const coco::Tally& tally, const Figure& figure, double objects) {
  if (objects == 0) return std::nullopt;
  double sum = 0;
  for (int t = 0; t < figure.thresholds; ++t) {
    const int index = coco::case_of(figure.size, figure.first_threshold + t);
    const std::vector<double>& precisions = tally.precisions[index];
    const int64_t hits =
        figure.low_limit ? tally.hits_within[*figure.low_limit][index] : std::ssize(precisions);
    sum += figure.precision ? average_precision(precisions, objects)
                            : static_cast<double>(hits) / objects;
  }
  return sum / figure.thresholds;
}

std::vector<CategoryFigures> score_categories(const Dataset& truth, const coco::Targets& targets,
                                              std::span<const coco::Candidates> parts, int limit,
                                              int threads) {
  coco::Matcher matcher(truth, targets, parts, limit);
  std::vector<int> order(truth.categories.size());  // the largest first, so that none ends late
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(),
                    [&](int category) { return matcher.detections_of(category); });
  std::vector<CategoryFigures> figures(order.size());
  for_each_in_parallel(std::ssize(order), threads, [&](int64_t rank) {
    const int category = order[rank];
    const coco::Tally tally = matcher.match(category);
    std::ranges::transform(
        figures_of(targets.type()), figures[category].begin(), [&](const Figure& figure) {
          return measure(tally, figure,
                         static_cast<double>(targets.objects_of(category)[figure.size]));
        });
  });
  return figures;
}

Scores averaged(const Dataset& truth, std::span<const CategoryFigures> categories, EvalType type,
                int limit) {
  Scores scores{
      .type = type, .limit = limit, .stats = std::vector<double>(figures_of(type).size())};
  std::vector<int> counts(scores.stats.size());
  for (const CategoryFigures& figures : categories) {
    scores.classes.push_back({.name = truth.categories[scores.classes.size()].name,
                              .value = figures.front().value_or(-1)});
    for (size_t i = 0; i < counts.size(); ++i) {
      scores.stats[i] += figures[i].value_or(0);
      counts[i] += figures[i] ? 1 : 0;
    }
  }
  for (size_t i = 0; i < counts.size(); ++i) {
    scores.stats[i] = counts[i] > 0 ? scores.stats[i] / counts[i] : -1;
  }
  return scores;
}

Scores scores_of(const Dataset& truth, const coco::Targets& targets,
                 std::span<const coco::Candidates> parts, int limit, int threads) {
  return averaged(truth, score_categories(truth, targets, parts, limit, threads), targets.type(),
                  limit);
}

}  // namespace

Scores score_coco(const Dataset& truth, std::span<const Result> results, EvalType type,
                  std::optional<int> limit, int threads) {
  if (type == EvalType::kProposals) return score_proposals(truth, results, threads);
  constexpr size_t kPerPart = 1024;
  const coco::Targets targets(truth, type, threads);
  std::vector<coco::Candidates> parts((results.size() + kPerPart - 1) / kPerPart);
  for_each_in_parallel(std::ssize(parts), threads, [&](size_t part) {
    for (size_t i = part * kPerPart; i < std::min((part + 1) * kPerPart, results.size()); ++i)
      targets.measure(results[i], coco::Sized::kAsWritten, parts[part]);
  });
  return scores_of(truth, targets, parts, limit.value_or(standard_limit(type)), threads);
}

Scores score_coco_file(const Dataset& truth, const std::filesystem::path& results, EvalType type,
                       std::optional<int> limit, int threads) {
  const coco::Targets targets(truth, type, threads);
  std::vector<coco::Candidates> parts;
  read_result_parts(
      results, truth, type, threads, [&](size_t count) { parts.assign(count, {}); },
      [&](size_t part, const Result& result) {
        targets.measure(result, coco::Sized::kByAnyBox, parts[part]);
      });
  return scores_of(truth, targets, parts, limit.value_or(standard_limit(type)), threads);
}

}  // namespace goshawk
