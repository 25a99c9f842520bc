#include "goshawk/families/detr/query_outputs.h"

#include <limits>
#include "goshawk/modeling/detection_filter.h"
#include "goshawk/modeling/layers/precision.h"
#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/ops/boxes/geometry.h"

namespace goshawk {

Tensor corners_of(const Tensor& boxes, const Tensor& sizes) {
  const Tensor middles = boxes.slice(-1, 0, 2) * sizes.unsqueeze(1);
  const Tensor halves = boxes.slice(-1, 2).clamp_min(0) * (sizes.unsqueeze(1) / 2);
  return at::cat({middles - halves, middles + halves - ops::kPixel}, -1);
}

Tensor centred_fractions_of(const Tensor& corners, const Tensor& sizes) {
  const Tensor sides = ops::box_sides(corners);
  return at::cat({corners.slice(-1, 0, 2) + sides / 2, sides}, -1) /
         sizes.repeat({1, 2}).unsqueeze(1);
}

Detections detections_of(const QueryOutputs& outputs, const QueryChoices& chosen,
                         const Tensor& sizes, double threshold) {
  const Tensor corners = ops::gather_boxes(corners_of(outputs.boxes[-1], sizes), chosen.queries);
  const Tensor kept = (chosen.scores > threshold) & corners.sum(2).isfinite();
  const Tensor counts = kept.sum(1);
  const Tensor order =
      order_by_label(chosen.labels, kept).slice_symint(1, 0, largest_of(counts, kept.size(1)));
  Detections found{.boxes = {.corners = ops::gather_boxes(corners, order), .counts = counts},
                   .scores = chosen.scores.gather(1, order),
                   .labels = chosen.labels.gather(1, order)};
  if (outputs.masks.empty()) return found;
  const auto& [pixels, queries, bias] = outputs.masks.back();
  const Tensor own = queries.gather(
      1, chosen.queries.gather(1, order).unsqueeze(2).expand({-1, -1, queries.size(2)}));
  found.image_masks = (own.matmul(widened(pixels).flatten(1, 2).mT()) + bias)
                          .unflatten(2, pixels.sizes().slice(1, 2));
  return found;
}

}  // namespace goshawk
