#include "goshawk/families/retinanet/candidates.h"

#include <algorithm>

#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/ops/boxes/nms.h"
#include "goshawk/ops/boxes/top_scores.h"

namespace goshawk {

Candidates select_candidates(const std::vector<AnchorPredictions>& levels, at::TensorList anchors,
                             const Tensor& sizes, const BoxCoder& coder,
                             const CandidateOptions& options) {
  std::vector<Tensor> boxes;
  std::vector<Tensor> logits;
  std::vector<Tensor> labels;
  for (size_t i = 0; i < levels.size(); ++i) {
    const int64_t classes = levels[i].logits.size(2);
    const Tensor pairs = levels[i].logits.flatten(1);
    const auto [best, indices] = ops::top_scores(pairs, length_of(pairs, 1).min(options.per_level));
    const Tensor chosen = indices.floor_divide(classes);
    boxes.push_back(coder.decode(ops::gather_boxes(levels[i].deltas, chosen),
                                 ops::gather_boxes(anchors[i].unsqueeze(0), chosen)));
    logits.push_back(best);
    labels.push_back(indices % classes + 1);
  }
  const Tensor whole = at::cat(boxes, 1);
  const Tensor clipped = ops::clip_boxes(whole, sizes, options.conventions);
  const Tensor large_enough = (ops::box_sides(clipped) >= options.min_size).all(2);
  const Tensor scores = at::cat(logits, 1).sigmoid().masked_fill_(~large_enough, ops::kAbsent);
  const bool clips_last = options.conventions == Conventions::kDetectron2;
  return {.boxes = clips_last ? whole : clipped, .scores = scores, .labels = at::cat(labels, 1)};
}

}  // namespace goshawk
