#include "goshawk/modeling/proposer.h"

#include "goshawk/structures/stage_clock.h"

namespace goshawk {

Losses Proposer::losses(const Batch& batch, Collective& ranks) const {
  enter_stage("backbone");
  const Features features = (*backbone_)(batch.images);
  enter_stage("rpn loss");
  return rpn_.losses(features, batch, ranks);
}

Detections Proposer::detect(const Batch& batch, std::span<const OtherView> others) const {
  TORCH_INTERNAL_ASSERT(others.empty());
  const at::NoGradGuard no_gradient;
  const auto [boxes, logits] =
      rpn_.propose((*backbone_)(batch.images), batch.sizes, Rpn::Phase::kTesting);
  return {.boxes = boxes, .scores = logits.sigmoid(), .labels = at::ones_like(logits, at::kLong)};
}

}  // namespace goshawk
