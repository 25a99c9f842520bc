#pragma once

#include "goshawk/tasks/detection/object_task.h"

namespace goshawk {

/// Boxes with a class, and with masks or keypoints if the config asks for them.
class DetectionTask final : public ObjectTask {
 public:
  using ObjectTask::ObjectTask;

  PublicClasses public_classes(int labels, std::optional<int> keypoints) const override;
  std::vector<EvalType> eval_types() const override;
  void score(const DatasetPredictions& found, ValidationRecord& record) const override;
  Html report_section(const ValidationRecord& record) const override;
};

}  // namespace goshawk
