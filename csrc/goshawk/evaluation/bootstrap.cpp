#include "goshawk/evaluation/bootstrap.h"

#include "goshawk/base/parallel.h"
#include "goshawk/base/random.h"
#include "goshawk/evaluation/coco_matching.h"
#include "goshawk/evaluation/precision_envelope.h"

namespace goshawk {
namespace {

/// `score` is given how often each image is drawn. A resample that it cannot score, which is -1,
/// is drawn again a few times.
ResampledScores resample(size_t images, const std::function<double(std::span<const int>)>& score) {
  constexpr size_t kManyImages = 500;
  constexpr int kTries = 20;
  if (images < kLeastResampledImages) return {};
  ResampledScores scores(images > kManyImages ? 200 : 1000, -1);
  for_each_in_parallel(std::ssize(scores), usable_cores(), [&](int64_t index) {
    Random random = Random(0).fork(index);
    for (int tries = 0; tries < kTries && scores[index] < 0; ++tries) {
      std::vector<int> draws(images);
      for (size_t i = 0; i < images; ++i) ++draws[random.below(images)];
      scores[index] = score(draws);
    }
  });
  return scores;
}

struct MatchedCategory {
  std::vector<coco::Outcome> outcomes;
  std::vector<int> images_of_objects;

  std::optional<double> ap(std::span<const int> draws) const {
    double objects = 0;
    for (const int image : images_of_objects) objects += draws[image];
    if (objects == 0) return std::nullopt;
    std::array<std::vector<double>, coco::kThresholds> precisions;
    std::array<double, coco::kThresholds> ignored{};
    double detections = 0;
    for (const auto& [image, matched, hit] : outcomes) {
      for (int copy = 0; copy < draws[image]; ++copy) {
        ++detections;
        for (int t = 0; matched != 0 && t < coco::kThresholds; ++t) {
          if ((hit >> t & 1) != 0) {
            precisions[t].push_back(static_cast<double>(precisions[t].size() + 1) /
                                    (detections - ignored[t]));
          } else if ((matched >> t & 1) != 0) {
            ++ignored[t];
          }
        }
      }
    }
    double sum = 0;
    for (const std::vector<double>& own : precisions) sum += average_precision(own, objects);
    return sum / coco::kThresholds;
  }
};

}  // namespace

ResampledScores resample_ap(const Dataset& truth, std::span<const Result> results, int limit) {
  const coco::Targets targets(truth, EvalType::kBoxes, usable_cores());
  coco::Candidates candidates;
  for (const Result& result : results) targets.measure(result, coco::Sized::kAsWritten, candidates);
  coco::Matcher matcher(truth, targets, {&candidates, 1}, limit);
  std::vector<MatchedCategory> categories(truth.categories.size());
  for (int index = 0; MatchedCategory& category : categories)
    category.outcomes = matcher.outcomes(index++);
  for (int index = 0; index < std::ssize(truth.images); ++index) {
    for (const Object& object : truth.images[index].objects) {
      if (!object.crowd && !object.difficult)
        categories[object.category].images_of_objects.push_back(index);
    }
  }
  return resample(truth.images.size(), [&](std::span<const int> draws) {
    double sum = 0;
    int count = 0;
    for (const MatchedCategory& category : categories) {
      const std::optional<double> ap = category.ap(draws);
      sum += ap.value_or(0);
      count += ap ? 1 : 0;
    }
    return count > 0 ? sum / count : -1;
  });
}

ResampledScores resample_miou(std::span<const PixelCounts> images,
                              std::span<const Category> categories) {
  return resample(images.size(), [&](std::span<const int> draws) {
    PixelCounts sum;
    for (size_t image = 0; image < images.size(); ++image) {
      if (draws[image] == 0) continue;
      for (const auto& [pair, count] : images[image]) sum[pair] += draws[image] * count;
    }
    return score_pixels(sum, categories).headline();
  });
}

Interval interval_of(ResampledScores scores) {
  std::ranges::sort(scores);
  const size_t tail = scores.size() / 40;
  return {.low = scores[tail], .high = scores[scores.size() - 1 - tail]};
}

Interval interval_of_difference(const ResampledScores& before, ResampledScores after) {
  std::ranges::transform(after, before, after.begin(), std::minus());
  return interval_of(std::move(after));
}

}  // namespace goshawk
