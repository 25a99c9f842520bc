#include "goshawk/modeling/dense_detector.h"

#include "goshawk/modeling/dense_heads/dense_detections.h"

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

std::vector<AnchorPredictions> DenseDetector::predict(const Features& features) const {
  std::vector<AnchorPredictions> levels;
  for (const Tensor& level : features) levels.push_back(head_(level));
  return levels;
}

Losses DenseDetector::losses(const Batch& batch, Collective& ranks) const {
  const Features features = (*backbone_)(batch.images);
  const AnchorPredictions predictions = joined(predict(features));
  return (*loss_)(predictions, at::cat(anchors_(features)).unsqueeze(0), batch.objects, ranks);
}

Detections DenseDetector::detect(const Batch& batch) const {
  const at::NoGradGuard no_gradient;
  const Features features = (*backbone_)(batch.images);
  return select_detections(predict(features), anchors_(features), batch.sizes, coder_, selection_);
}

}  // namespace goshawk
