#include "goshawk/tasks/detection/task.h"

#include "goshawk/annotations/coco_classes.h"
#include "goshawk/families/class_order.h"
#include "goshawk/tasks/detection/report_section.h"
#include "goshawk/tasks/worst_images.h"

namespace goshawk {

PublicClasses DetectionTask::public_classes(int labels, std::optional<int> keypoints) const {
  const bool finds_people =
      config().model.keypoints && labels == 2 && keypoints == coco_person().skeleton.size();
  return {.description = "COCO's",
          .classes = finds_people ? std::vector{coco_person()} : coco_classes_of(config(), labels),
          .match_by_name = true};
}

std::vector<EvalType> DetectionTask::eval_types() const {
  std::vector types = {EvalType::kBoxes};
  if (config().model.masks) types.push_back(EvalType::kMasks);
  if (config().model.keypoints) types.push_back(EvalType::kKeypoints);
  return types;
}

void DetectionTask::score(const DatasetPredictions& found, ValidationRecord& record) const {
  ObjectTask::score(found, record);
  if (found.dataset.format == Format::kVoc)
    record.voc = score_voc(found.dataset, found.predictions.objects);

  record.diagnosis = diagnose(found.dataset, found.predictions.objects);
  if (const Scores& boxes = record.scores.front(); boxes.headline() >= 0) {
    record.errors = split_errors(found.dataset, found.predictions.objects, boxes.limit);
    record.resampled = resample_ap(found.dataset, found.predictions.objects, boxes.limit);
  }
  std::vector<Culprit> culprits;
  culprits.reserve(record.diagnosis.faulty_images.size());
  for (const auto& [image, missed, spurious, confused] : record.diagnosis.faulty_images) {
    culprits.push_back({.image = image,
                        .errors = fmt::format("{} missed, {} spurious, {} of another class", missed,
                                              spurious, confused)});
  }
  record.worst_images = draw_worst(*this, culprits, found, config().input.pixel_range,
                                   record.diagnosis.overall.best.threshold);
}

Html DetectionTask::report_section(const ValidationRecord& record) const {
  return detection_section(record);
}

}  // namespace goshawk
