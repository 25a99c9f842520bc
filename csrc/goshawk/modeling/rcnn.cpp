#include "goshawk/modeling/rcnn.h"

#include "goshawk/structures/stage_clock.h"

namespace goshawk {

Rcnn::Rcnn(std::unique_ptr<Backbone> backbone, Rpn rpn, BoxHead box_head,
           std::optional<MaskHead> mask_head)
    : backbone_(std::move(backbone)),
      rpn_(std::move(rpn)),
      box_head_(std::move(box_head)),
      mask_head_(std::move(mask_head)) {}

Losses Rcnn::losses(const Batch& batch, Collective& ranks) const {
  enter_stage("backbone");
  const Features features = (*backbone_)(batch.images);
  enter_stage("proposals");
  const Boxes proposals = rpn_.propose(features, batch.sizes, Rpn::Phase::kTraining);
  enter_stage("box head");
  const Assignment rois = box_head_.sample(proposals, batch);
  Losses losses = box_head_.losses(features, rois, ranks);
  if (mask_head_) {
    enter_stage("mask head");
    losses.push_back(mask_head_->loss(features, rois, batch.objects, ranks));
  }
  enter_stage("rpn loss");
  for (Loss& loss : rpn_.losses(features, batch, ranks)) losses.push_back(std::move(loss));
  return losses;
}

Detections Rcnn::detect(const Batch& batch) const {
  const at::NoGradGuard no_gradient;
  const Features features = (*backbone_)(batch.images);
  const Boxes proposals = rpn_.propose(features, batch.sizes, Rpn::Phase::kTesting);
  Detections detections = box_head_.detect(features, proposals, batch.sizes);
  if (mask_head_) detections.masks = mask_head_->predict(features, detections);
  return detections;
}

}  // namespace goshawk
