#include "goshawk/modeling/detection_filter.h"

#include <limits>

#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/ops/boxes/nms.h"

namespace goshawk {
namespace {

/// Score voting, from Kim and Lee's PAA (2020). Each of `own` [N, D, 4], which is at `chosen` among
/// all candidates, becomes a mean of the `voters` that have its row and label.
Tensor voted(const Tensor& own, const Tensor& chosen, const Candidates& all, const Tensor& voters,
             double variance) {
  constexpr double kLeastIou = 0.01;
  const SymInt images = length_of(chosen, 0);
  const SymInt length = length_of(all.scores, -1);
  const Tensor rows = at::floor_divide(chosen, length);
  const Tensor image = at::arange(images, chosen.options()).unsqueeze(1);
  const Tensor absent = ~voters;
  const Tensor boxes = all.boxes.masked_fill(absent.unsqueeze(-1), 0)
                           .reshape_symint({images, -1, length, 4})
                           .index({image, rows});
  const Tensor scores =
      all.scores.masked_fill(absent, 0).reshape_symint({images, -1, length}).index({image, rows});
  const Tensor labels = all.labels.reshape_symint({images, -1, length}).index({image, rows});

  const Tensor iou = ops::box_iou(own.unsqueeze(2), boxes).squeeze(2);
  const Tensor counts =
      (iou > kLeastIou) & (labels == all.labels.flatten(1).gather(1, chosen).unsqueeze(2));
  const Tensor weights =
      (scores * ((1 - iou).square() / -variance).exp()).masked_fill(~counts, 0).unsqueeze(3);
  return own + (weights * (boxes - own.unsqueeze(2))).sum(2) /
                   weights.sum(2).clamp_min(std::numeric_limits<float>::min());
}

}  // namespace

Tensor order_by_label(const Tensor& labels, const Tensor& kept) {
  constexpr int64_t kPastAll = 1 << 24;  // and no more, as OpenVINO takes it through float32
  return labels.masked_fill(~kept, kPastAll).argsort(/*stable=*/true, 1, /*descending=*/false);
}

Detections filter_detections(const Candidates& candidates, const DetectionFilterOptions& options) {
  const auto& [boxes, scores, labels] = candidates;
  const Tensor passes = (scores > options.score_threshold) & boxes.sum(-1).isfinite();
  Tensor keep = passes;
  if (options.nms_threshold > 0) {
    keep = ops::nms(boxes, scores.masked_fill(~keep, ops::kAbsent),
                    {.threshold = options.nms_threshold, .groups = labels});
  }
  const Tensor kept_scores = scores.masked_fill(~keep, ops::kAbsent).flatten(1);
  keep = keep.flatten(1);
  SymInt most = length_of(keep, 1);
  if (options.per_image > 0) {
    most = most.min(options.per_image);
    keep = keep & (kept_scores >= std::get<0>(kept_scores.topk_symint(most, 1)).slice(1, -1));
  }
  const Tensor counts = keep.sum(1);
  const Tensor all_labels = labels.flatten(1);
  const Tensor order = order_by_label(all_labels, keep);
  const Tensor chosen = order.slice_symint(1, 0, largest_of(counts, most));
  Tensor corners = ops::gather_boxes(boxes.flatten(1, -2), chosen);
  if (options.voting > 0 && chosen.numel() > 0)
    corners = voted(corners, chosen, candidates, passes, options.voting);
  return {.boxes = {.corners = corners, .counts = counts},
          .scores = kept_scores.gather(1, chosen),
          .labels = all_labels.gather(1, chosen)};
}

}  // namespace goshawk
