#include "goshawk/families/rcnn/roi_heads/box_head.h"

#include "goshawk/modeling/losses/box_regression.h"
#include "goshawk/modeling/losses/normalizer.h"
#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/ops/boxes/nms.h"
#include "goshawk/ops/roi/selection.h"
#include "goshawk/ops/runtime/random_bits.h"

namespace goshawk {
namespace {

/// Each object's box, followed by `copies` of it whose sides are moved by up to a quarter of its
/// size. Some copies move far less, since the head also sees boxes that are nearly right.
Boxes with_jittered(const Batch& batch, int copies, Conventions conventions) {
  constexpr double kReach = 0.25;
  constexpr int64_t kStream = 0x6a17;
  const Boxes& truth = batch.objects.boxes;
  if (copies == 0) return truth;
  const int64_t slots = truth.corners.size(1);
  const Tensor draws =
      (ops::random_keys(batch.seeds, slots * copies * 5, kStream).to(at::kFloat) * 0x1p-31 - 1)
          .view({-1, slots, copies, 5});
  const Tensor own = truth.corners.unsqueeze(2);
  const Tensor moves =
      draws.slice(3, 1) * draws.slice(3, 0, 1) * kReach * ops::box_sides(own).repeat({1, 1, 1, 2});
  return {
      .corners =
          at::cat({own, ops::clip_boxes(own + moves, batch.sizes, conventions)}, 2).flatten(1, 2),
      .counts = truth.counts * (1 + copies)};
}

}  // namespace

BoxHead::BoxHead(const Scope& scope, std::shared_ptr<const RoiExtractor> extractor, int64_t classes,
                 const BoxHeadOptions& options)
    : extractor_(std::move(extractor)),
      logits_((scope / "predictor" / "cls_score").by_class({}), extractor_->channels(), classes,
              Init::normal(0.01)),
      deltas_((scope / "predictor" / "bbox_pred").by_class({.rows = 4}), extractor_->channels(),
              4 * (options.class_agnostic ? 2 : classes), Init::normal(0.001)),
      class_agnostic_(options.class_agnostic),
      trains_norm_(options.trains_norm),
      jittered_boxes_(options.jittered_boxes),
      iou_targets_(options.iou_targets),
      assigner_(Assigner::Candidates::kProposals, options.matcher, options.sampler),
      coder_(options.coder_weights),
      box_loss_(options.box_loss),
      filter_(options.filter),
      conventions_(options.conventions) {}

SampledRois BoxHead::sample(const Features& features, const Boxes& proposals,
                            const Batch& batch) const {
  const Boxes truth = with_jittered(batch, jittered_boxes_, conventions_);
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
  const Tensor own_deltas = deltas.gather(2, labels.unsqueeze(3).expand({-1, -1, 1, 4})).squeeze(2);
  const Tensor log_scores = logits.log_softmax(2);
  Tensor log_likelihoods = log_scores.gather(2, labels).squeeze(2);
  if (iou_targets_) {  // the rest of the target is the background's
    const Tensor boxes = coder_.decode(own_deltas.detach(), rois.boxes);
    const Tensor iou =
        ops::box_iou(boxes.unsqueeze(2), rois.targets.unsqueeze(2)).flatten(1).nan_to_num(0, 0, 0);
    log_likelihoods = log_scores.select(2, 0).lerp(log_likelihoods, iou);
  }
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
