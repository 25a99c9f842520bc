#include "goshawk/modeling/dense_detector.h"

#include "goshawk/modeling/dense_heads/dense_detections.h"
#include "goshawk/structures/stage_clock.h"

namespace goshawk {
namespace {

AnchorPredictions joined(const std::vector<AnchorPredictions>& levels) {
  std::vector<Tensor> logits;
  std::vector<Tensor> deltas;
  for (const AnchorPredictions& level : levels) {
    logits.push_back(level.logits);
    deltas.push_back(level.deltas);
  }
  return {.logits = at::cat(logits, 1), .deltas = at::cat(deltas, 1)};
}

}  // namespace

DenseDetector::DenseDetector(std::unique_ptr<Backbone> backbone, AnchorGenerator anchors,
                             DenseHead head, BoxCoder coder, std::unique_ptr<DenseLoss> loss,
                             const DenseSelectionOptions& selection)
    : backbone_(std::move(backbone)),
      anchors_(std::move(anchors)),
      head_(std::move(head)),
      coder_(std::move(coder)),
      loss_(std::move(loss)),
      selection_(selection) {}

Losses DenseDetector::losses(const Batch& batch, Collective& ranks) const {
  enter_stage("backbone");
  const Features features = (*backbone_)(batch.images);
  enter_stage("dense head");
  const AnchorPredictions predictions = joined(head_(features));
  enter_stage("loss");
  return (*loss_)(predictions, at::cat(anchors_(features)).unsqueeze(0), batch.objects, ranks);
}

Detections DenseDetector::detect(const Batch& batch) const {
  const at::NoGradGuard no_gradient;
  const Features features = (*backbone_)(batch.images);
  return select_detections(head_(features), anchors_(features), batch.sizes, coder_, selection_);
}

}  // namespace goshawk
