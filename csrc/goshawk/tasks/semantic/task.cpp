#include "goshawk/tasks/semantic/task.h"

#include <mutex>
#include <opencv2/imgproc.hpp>
#include <ranges>
#include <set>
#include "goshawk/base/activity.h"
#include "goshawk/base/error.h"
#include "goshawk/base/parallel.h"
#include "goshawk/data/io/label_image.h"
#include "goshawk/data/transforms/augmentation.h"
#include "goshawk/report/drawing.h"
#include "goshawk/tasks/semantic/label_map_renderer.h"
#include "goshawk/tasks/semantic/report_section.h"
#include "goshawk/tasks/worst_images.h"

namespace goshawk {
namespace {

std::vector<Region> regions_of(const Tensor& label_map, const Tensor& probabilities, cv::Size size,
                               std::span<const std::optional<int>> category_of) {
  const Tensor labels = label_map.contiguous();
  const Tensor flat = labels.flatten();
  const Tensor scores =
      (flat.bincount(probabilities.flatten().nan_to_num(0, 0, 0).to(at::kDouble)) / flat.bincount())
          .contiguous();

  const cv::Mat1i found(static_cast<int>(labels.size(0)), static_cast<int>(labels.size(1)),
                        labels.data_ptr<int>());
  cv::Mat1i whole;
  cv::resize(found, whole, size, 0, 0, cv::INTER_NEAREST_EXACT);

  std::map<int, Region> regions;  // several labels may have become one category
  for (const auto& [label, mask] : masks_by_value(whole)) {
    const std::optional<int> category = category_of[label];
    if (!category) continue;
    const double score = scores.const_data_ptr<double>()[label];
    const auto [entry, added] =
        regions.try_emplace(*category, Region{.category = *category, .score = score, .mask = mask});
    if (added) continue;
    entry->second.score = std::max(entry->second.score, score);
    entry->second.mask = union_of(entry->second.mask, mask);
  }
  const auto values = regions | std::views::values;
  return {values.begin(), values.end()};
}

}  // namespace

TrainingPipeline SemanticTask::training_pipeline() const {
  const InputOptions& input = config_.input;
  Compose steps;
  if (const std::vector<double>& range = input.scale_jitter; !range.empty())
    steps.then(RandomScale(range[0], range[1]));
  steps.then(RandomWindow({input.crop_size[1], input.crop_size[0]}))
      .then(RandomFlip(input.flip_probability, input.vertical_flip_probability))
      .then(ColourJitter(input.colour));
  return {.transforms = steps,
          .renderer = std::make_shared<LabelMapRenderer>(input.pixel_range),
          .pixels = input.pixels};
}

Predictions SemanticTask::predictions(const ModelOutput& output, int64_t row,
                                      const ImageMetadata& metadata,
                                      const OutputCategories& categories) const {
  const auto& maps = std::get<LabelMaps>(output);
  return {.regions = regions_of(maps.labels[row], maps.probabilities[row], metadata.image,
                                categories.by_label)};
}

void SemanticTask::score(const DatasetPredictions& found, ValidationRecord& record) const {
  const Dataset& dataset = found.dataset;
  std::set<std::pair<double, int>> by_accuracy;
  std::mutex mutex;
  std::vector<PixelCounts> by_image(dataset.images.size());
  for_each_in_parallel(std::ssize(dataset.images), usable_cores(), [&](int64_t turn) {
    const auto image = static_cast<int>(turn);
    const PixelCounts& counts = by_image[image] =
        count_pixels(labelled_regions(dataset.images[image], dataset.categories.size()),
                     found.predictions.regions_of(image));
    note_progress();
    const std::scoped_lock lock(mutex);
    double right = 0;
    double all = 0;
    for (const auto& [pair, count] : counts) {
      record.pixel_counts[pair] += count;
      all += static_cast<double>(count);
      if (pair.first == pair.second) right += static_cast<double>(count);
    }
    if (right < all) by_accuracy.emplace(right / all, image);
  });
  record.scores.push_back(score_pixels(record.pixel_counts, dataset.categories));
  if (record.scores.front().headline() >= 0)
    record.resampled = resample_miou(by_image, dataset.categories);

  std::vector<Culprit> culprits;
  culprits.reserve(by_accuracy.size());
  for (const auto& [accuracy, image] : by_accuracy)
    culprits.push_back(
        {.image = image,
         .errors = fmt::format("{:.1f}% of its pixels are wrong", 100 * (1 - accuracy))});
  record.worst_images = draw_worst(*this, culprits, found, config_.input.pixel_range, 0);
}

Html SemanticTask::report_section(const ValidationRecord& record) const {
  return label_map_section(record);
}

void SemanticTask::require_tiles_allowed() const {
  throw InputError(
      "tiles are for detectors.\nFor label maps of large images, set TEST.SEMANTIC.MODE to ssc.");
}

Task::LabelImage SemanticTask::label_image() const {
  return [](cv::Size size, const Predictions& predictions, std::span<const Category> categories) {
    return draw_ids(size, predictions.regions, categories);
  };
}

std::string SemanticTask::prediction_summary(int64_t pictures, size_t /*objects*/) const {
  return fmt::format("Labelled {} pictures.", pictures);
}

}  // namespace goshawk
