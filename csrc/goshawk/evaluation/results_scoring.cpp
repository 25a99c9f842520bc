#include "goshawk/evaluation/results_scoring.h"

#include "goshawk/annotations/checks/keypoint_check.h"
#include "goshawk/annotations/checks/mask_check.h"
#include "goshawk/annotations/checks/repairs.h"
#include "goshawk/annotations/formats/coco/coco_reader.h"
#include "goshawk/annotations/keypoints.h"
#include "goshawk/annotations/predictions.h"
#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/evaluation/coco_scores.h"

namespace goshawk {
namespace {

Dataset read_truth(const ScoringJob& job, EvalType task) {
  Dataset truth = read_coco(job.truth);
  if (job.repair) {
    for (const Image& image : truth.images) require_size(truth, image);
    repair_objects(truth, BadBoxes::kDrop);
    note_misplaced_keypoints(truth);
    if (task == EvalType::kMasks) require_masks_on_boxes(truth);
  }
  if (task == EvalType::kMasks) require_masks(truth);
  if (task == EvalType::kKeypoints) {
    require_keypoints(truth);
    set_sigmas(truth, job.sigmas, "--sigmas");
  }
  if (!truth.problems.all().empty())
    log::warn("{}:{}", job.truth.string(), truth.problems.summary(1));
  return truth;
}

}  // namespace

Scores score_results_file(const ScoringJob& job) {
  EvalType task = EvalType::kBoxes;
  for (const EvalType other : {EvalType::kMasks, EvalType::kKeypoints}) {
    if (job.task == name_of(other)) task = other;
  }
  return with_errors_as<DataError>([&] {
    return score_coco_file(read_truth(job, task), job.results, task, job.limit, job.threads);
  });
}

ErrorSplit split_errors_in_file(const ScoringJob& job) {
  return with_errors_as<DataError>([&] {
    const Dataset truth = read_truth(job, EvalType::kBoxes);
    Predictions found;
    read_result_parts(
        job.results, truth, EvalType::kBoxes, /*threads=*/1, [&](size_t) { found = {}; },
        [&](size_t /*part*/, Result&& result) { found.objects.push_back(std::move(result)); });
    found.sort();
    return split_errors(truth, found.objects, job.limit.value_or(standard_limit(EvalType::kBoxes)));
  });
}

}  // namespace goshawk
