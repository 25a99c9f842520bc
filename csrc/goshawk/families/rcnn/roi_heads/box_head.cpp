#include "goshawk/families/rcnn/roi_heads/box_head.h"

#include "goshawk/modeling/losses/box_regression.h"
#include "goshawk/modeling/losses/normalizer.h"
#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/ops/boxes/nms.h"
#include "goshawk/ops/roi/selection.h"

namespace goshawk {

BoxHead::BoxHead(const Scope& scope, std::shared_ptr<const RoiExtractor> extractor, int64_t classes,
                 const BoxHeadOptions& options)
    : extractor_(std::move(extractor)),
      logits_((scope / "predictor" / "cls_score").by_class({}), extractor_->channels(), classes,
              Init::normal(0.01)),
      deltas_((scope / "predictor" / "bbox_pred").by_class({.rows = 4}), extractor_->channels(),
              4 * (options.class_agnostic ? 2 : classes), Init::normal(0.001)),
      class_agnostic_(options.class_agnostic),
      trains_norm_(options.trains_norm),
      assigner_(Assigner::Candidates::kProposals, options.matcher, options.sampler),
      coder_(options.coder_weights),
      box_loss_(options.box_loss),
      filter_(options.filter),
      conventions_(options.conventions) {}

SampledRois BoxHead::sample(const Features& features, const Boxes& proposals,
                            const Batch& batch) const {
  const Boxes& truth = batch.objects.boxes;
  const Assignment assignment =
      assigner_(at::cat({proposals.corners, truth.corners}, 1),
                at::cat({proposals.present(), truth.present()}, 1), batch);
  return {.assignment = assignment,
          .box_extractor = extractor_.get(),
          .box_features = features_of(features, assignment)};
}

Tensor BoxHead::features_of(const Features& features, const Assignment& sampled) const {
  const Rois rois = Rois::all_of(sampled.boxes);
  if (!trains_norm_) return (*extractor_)(features, rois);
  const Tensor positions = ops::select_where(sampled.sample.present).chosen;
  const Tensor extracted = (*extractor_)(features, rois.select(positions));
  std::vector<int64_t> shape = extracted.sizes().vec();
  shape[0] = sampled.sample.present.numel();
  return extracted.new_zeros(shape).index_copy(0, positions, extracted);
}

BoxHead::Predictions BoxHead::predict(const Tensor& extracted, const SymInt& images) const {
  const Tensor hidden =
      (extracted.dim() == 2 ? extracted : extracted.mean({2, 3})).unflatten_symint(0, {images, -1});
  Tensor deltas = widened(deltas_(hidden)).unflatten(2, {-1, 4});
  if (class_agnostic_) deltas = deltas.narrow(2, 1, 1).expand({-1, -1, logits_.channels(), -1});
  return {.logits = widened(logits_(hidden)), .deltas = deltas};
}

Losses BoxHead::losses(const SampledRois& sampled_rois, Collective& ranks) const {
  const Assignment& rois = sampled_rois.assignment;
  const auto [logits, deltas] = predict(sampled_rois.box_features, rois.boxes.size(0));
  const Tensor labels = rois.labels.unsqueeze(2);
  const Tensor log_likelihoods = logits.log_softmax(2).gather(2, labels).squeeze(2);
  const Tensor own_deltas = deltas.gather(2, labels.unsqueeze(3).expand({-1, -1, 1, 4})).squeeze(2);
  const Tensor errors =
      box_errors(own_deltas, rois.boxes, rois.targets, rois.sample.positive, coder_, box_loss_);
  const Tensor sampled = normalizer(rois.sample.present, ranks);
  return {{.name = "loss_classifier",
           .value = (-log_likelihoods * rois.sample.present).sum() / sampled},
          {.name = "loss_box_reg", .value = errors.sum() / sampled}};
}

Candidates BoxHead::candidates(const Features& features, const Boxes& proposals,
                               const Tensor& sizes) const {
  const auto [logits, deltas] =
      predict((*extractor_)(features, Rois::all_of(proposals.corners)), length_of(sizes, 0));
  const auto by_class = [](const Tensor& values) { return values.slice(2, 1).transpose(1, 2); };
  const Tensor boxes = ops::clip_boxes(
      coder_.decode(by_class(deltas), proposals.corners.unsqueeze(1)), sizes, conventions_);
  const Tensor present = proposals.present().unsqueeze(1) & ops::has_sides_of(boxes, 0);
  const Tensor scores = by_class(logits.softmax(2)).masked_fill(~present, ops::kAbsent);
  const Tensor labels = at::arange(1, logits.size(2), proposals.counts.options()).unsqueeze(1);
  return {.boxes = boxes, .scores = scores, .labels = labels.expand_as(scores)};
}

}  // namespace goshawk
