#include "goshawk/annotations/predictions.h"

#include <algorithm>

namespace goshawk {

void Predictions::add(Predictions more, int image) {
  for (Result& object : more.objects) objects.emplace_back(std::move(object)).image = image;
  for (Region& region : more.regions) regions.emplace_back(std::move(region)).image = image;
}

void Predictions::sort() {
  const auto order = [](const auto& one) { return std::pair(one.image, -one.score); };
  std::ranges::stable_sort(objects, {}, order);
  std::ranges::stable_sort(regions, {}, order);
}

std::span<const Region> Predictions::regions_of(int image) const {
  return std::ranges::equal_range(regions, image, {}, &Region::image);
}

Predictions Predictions::of_image(int image) const {
  const auto own_objects = std::ranges::equal_range(objects, image, {}, &Result::image);
  const std::span<const Region> own_regions = regions_of(image);
  return {.objects = {own_objects.begin(), own_objects.end()},
          .regions = {own_regions.begin(), own_regions.end()}};
}

Predictions Predictions::from_score(double least) && {
  std::erase_if(objects, [&](const Result& object) { return object.score < least; });
  return std::move(*this);
}

std::vector<Result> Predictions::as_results() && {
  std::vector<Result> results = std::move(objects);
  for (auto& [image, category, score, mask] : regions)
    results.push_back(
        {.image = image, .category = category, .score = score, .mask = std::move(mask)});
  return results;
}

Predictions Predictions::from_thresholds(std::span<const Category> classes,
                                         std::optional<double> least) && {
  std::erase_if(objects, [&](const Result& result) {
    return result.score <
           least.value_or(classes[result.category].threshold.value_or(kUsualThreshold));
  });
  return std::move(*this);
}

}  // namespace goshawk
