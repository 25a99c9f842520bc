#include "goshawk/tasks/detection/object_task.h"

#include <numeric>
#include "goshawk/base/log.h"
#include "goshawk/data/transforms/augmentation.h"
#include "goshawk/data/transforms/objects.h"
#include "goshawk/evaluation/coco_scores.h"
#include "goshawk/families/table.h"
#include "goshawk/report/drawing.h"
#include "goshawk/tasks/detection/label_checks.h"
#include "goshawk/tasks/detection/results.h"

namespace goshawk {
namespace {

/// The scorer's limit is COCO's, unless the model may report more boxes than COCO's models do.
int scoring_limit(EvalType type, int detections, std::span<const Result> results) {
  std::map<int, int> per_image;
  if (detections <= 0) {
    for (const Result& result : results)
      detections = std::max(detections, ++per_image[result.image]);
  }
  return detections > standard_limit(EvalType::kBoxes) ? detections : standard_limit(type);
}

}  // namespace

void ObjectTask::check_labels(Dataset& dataset) const {
  check_objects(dataset, config_);
}

void ObjectTask::require_fit(const Dataset& dataset, const ClassTable& classes) const {
  if (config_.model.keypoints) require_same_keypoints(dataset, classes, config_);
}

std::vector<std::string> ObjectTask::warnings(const Dataset& dataset, Purpose purpose) const {
  const std::optional<std::string> warning = purpose == Purpose::kTrain
                                                 ? flip_pairs_warning(dataset, config_)
                                                 : detection_limit_warning(dataset, config_);
  return warning ? std::vector{*warning} : std::vector<std::string>();
}

cv::Mat ObjectTask::draw_labels(const cv::Mat& pixels, const Image& image,
                                std::span<const Category> categories, cv::Size room) const {
  return draw_small_labels(pixels, image, categories, room);
}

int ObjectTask::size_divisibility(int of_model) const {
  return std::lcm(of_model, std::max(config_.loader.size_divisibility, 1));
}

TrainingPipeline ObjectTask::training_pipeline() const {
  const InputOptions& input = config_.input;
  const Details details{.masks = config_.model.masks, .keypoints = config_.model.keypoints};
  return {.transforms = object_augmentation(input),
          .renderer = std::make_shared<ObjectRenderer>(details, input.pixel_range),
          .pixels = input.pixels,
          .padded_shapes = input.padded_shapes,
          .mosaic_probability = input.mosaic_probability};
}

TestTransforms ObjectTask::test_transforms(int size_divisibility) const {
  return {config_.input, size_divisibility};
}

Predictions ObjectTask::predictions(const ModelOutput& output, int64_t row,
                                    const ImageMetadata& metadata,
                                    const OutputCategories& categories) const {
  return {.objects = results_of(std::get<Detections>(output), row, metadata, categories)};
}

void ObjectTask::score(const DatasetPredictions& found, ValidationRecord& record) const {
  const Dataset& dataset = found.dataset;
  const std::vector<Result>& results = found.predictions.objects;
  if (results.empty())
    log::warn("Nothing was detected, so the AP is 0. Early in training, that is usual.");
  if (dataset.format == Format::kCityscapes || dataset.name.starts_with("cityscapes"))
    log::info(
        "The scores are COCO's measures. Cityscapes' own AP is defined otherwise, and is not reported.");
  const std::optional<DetectionLimit> keys = family_of(config_).detection_limit(config_);
  const int detections = keys ? config::value_of<int>(config_, keys->key) : 0;
  for (const EvalType type : eval_types())
    record.scores.push_back(
        score_coco(dataset, results, type, scoring_limit(type, detections, results)));
}

std::string ObjectTask::prediction_summary(int64_t pictures, size_t objects) const {
  return fmt::format("Found {} objects in {} pictures.", objects, pictures);
}

}  // namespace goshawk
