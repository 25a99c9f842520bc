#include "goshawk/families/detr/losses/set_loss.h"

#include "goshawk/families/detr/losses/mask_loss.h"
#include "goshawk/modeling/ignored_objects.h"
#include "goshawk/modeling/losses/box_regression.h"
#include "goshawk/modeling/losses/normalizer.h"
#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/ops/boxes/hungarian.h"
#include "goshawk/structures/stage_clock.h"

namespace goshawk {
namespace {

constexpr double kAlpha =
    0.25;  // of the focal cost, and the probability's part in a class's target

/// The losses of one QueryOutputs. All its layers go through each op together.
class LayerLosses {
 public:
  LayerLosses(const QueryOutputs& outputs, const Batch& batch, const SetLossOptions& options,
              std::vector<MaskLoss> masks)
      : batch_(&batch),
        options_(options),
        logits_(outputs.logits),
        boxes_(outputs.boxes),
        corners_(corners_of(outputs.boxes, batch.sizes)),
        true_boxes_(centred_fractions_of(batch.objects.boxes.corners, batch.sizes)),
        masks_(std::move(masks)) {}

  /// [L, N, G, Q]
  Tensor costs() const {
    constexpr int64_t kMostPairsAtOnce = int64_t{1} << 22;
    const at::NoGradGuard no_gradient;
    const int64_t step =
        std::max<int64_t>(kMostPairsAtOnce / (batch_->objects.labels.numel() * boxes_.size(2)), 1);
    std::vector<Tensor> parts;
    for (int64_t first = 0; first < boxes_.size(0); first += step)
      parts.push_back(costs_of(first, first + step));
    Tensor all = at::cat(parts);
    for (int64_t layer = 0; const MaskLoss& loss : masks_) {
      const auto [entropy, dice] = loss.costs();
      all[layer++].add_(entropy, options_.mask_weight).add_(dice, options_.dice_weight);
    }
    return all;
  }

  /// [kinds, L], given the object of each query, [L, N, Q]. `count` is what the objects' sums are
  /// divided by.
  Tensor values(const Tensor& objects, int64_t groups, const Tensor& count,
                Collective& ranks) const {
    const Tensor matched = objects >= 0;
    const auto of_object = [&](const Tensor& table) {  // [N, G, K]
      return table.expand({objects.size(0), -1, -1, -1})
          .gather(2, objects.clamp_min(0).unsqueeze(3).expand({-1, -1, -1, table.size(2)}));
    };
    const auto mean = [&](const Tensor& errors) { return (errors * matched).sum({1, 2}) / count; };
    const Tensor labels = of_object(batch_->objects.labels.unsqueeze(2)) * matched.unsqueeze(3);
    const Tensor wanted = of_object(batch_->objects.boxes.corners);
    const Tensor counted = matched | ~is_ignored();
    std::vector kinds = {options_.background_weight
                             ? softmax_loss(labels, counted, ranks)
                             : (iou_aware_errors(labels, wanted) * counted).sum({1, 2}) / count,
                         options_.box_weight * mean((boxes_ - of_object(true_boxes_)).abs().sum(3)),
                         options_.giou_weight * mean(giou_errors(corners_, wanted))};
    if (masks_.empty()) return at::stack(kinds);

    std::vector<Tensor> of_masks;
    for (int64_t layer = 0; const MaskLoss& loss : masks_) {
      const auto [entropy, dice] = loss.errors(objects[layer++], groups * true_boxes_.size(1));
      of_masks.push_back(at::stack({options_.mask_weight * entropy, options_.dice_weight * dice}));
    }
    return at::cat({at::stack(kinds), at::stack(of_masks, 1) / count});
  }

 private:
  Tensor costs_of(int64_t first, int64_t end) const {
    const Tensor logits = logits_.slice(0, first, end);
    const auto of_labels = [&](const Tensor& by_class, const Tensor& classes) {
      return by_class.mT().gather(
          2, classes.unsqueeze(2).expand({logits.size(0), -1, -1, logits.size(2)}));
    };
    Tensor of_class;
    if (options_.background_weight) {
      of_class = -of_labels(logits.softmax(3), batch_->objects.labels);
    } else {  // how the focal loss would change
      const Tensor own = of_labels(logits, (batch_->objects.labels - 1).clamp_min(0));
      const Tensor probability = own.sigmoid();
      of_class = kAlpha * (1 - probability).square() * at::softplus(-own) -
                 (1 - kAlpha) * probability.square() * at::softplus(own);
    }
    const Tensor distances =
        (boxes_.slice(0, first, end).unsqueeze(2) - true_boxes_.unsqueeze(2)).abs_().sum(4);
    const Tensor of_overlap = giou_errors(corners_.slice(0, first, end).unsqueeze(2),
                                          batch_->objects.boxes.corners.unsqueeze(2));
    return (options_.class_cost * of_class)
        .add_(distances, options_.box_cost)
        .add_(of_overlap, options_.giou_cost);
  }

  /// [L, N, Q] bool
  Tensor is_ignored() const {
    const std::optional<Boxes>& regions = batch_->objects.ignored;
    if (!regions)
      return at::zeros(corners_.sizes().slice(0, 3), corners_.options().dtype(at::kBool));
    return lie_inside(corners_.detach().transpose(0, 1).flatten(1, 2), *regions)
        .unflatten(1, {corners_.size(0), -1})
        .transpose(0, 1);
  }

  /// [L]. `labels` is [L, N, Q, 1].
  Tensor softmax_loss(const Tensor& labels, const Tensor& counted, Collective& ranks) const {
    const Tensor weights =
        counted.to(at::kFloat) *
        at::ones_like(counted, at::kFloat)
            .masked_fill_(labels.squeeze(3) == 0, options_.background_weight.value_or(1));
    const Tensor errors = -logits_.log_softmax(3).gather(3, labels).squeeze(3);
    return (errors * weights).sum({1, 2}) / ranks.sum(weights.sum({1, 2})).clamp_min(1e-6);
  }

  /// [L, N, Q]: the IA-BCE of Cai et al.'s Align-DETR (2023). A class's target is a weighted
  /// geometric mean of its probability and the IoU.
  Tensor iou_aware_errors(const Tensor& labels, const Tensor& wanted) const {
    constexpr double kLeastTarget = 0.01;
    const Tensor is_own = labels == at::arange(1, logits_.size(3) + 1, labels.options());
    const Tensor probabilities = logits_.sigmoid();
    const Tensor iou = ops::box_iou(corners_.detach().unsqueeze(3), wanted.unsqueeze(3)).squeeze(3);
    const Tensor own = probabilities.detach().gather(3, (labels - 1).clamp_min(0));
    const Tensor target = (own.pow(kAlpha) * iou.pow(1 - kAlpha)).clamp_min(kLeastTarget);
    const Tensor as_background = at::softplus(logits_);
    return at::where(is_own, as_background - target * logits_,
                     probabilities.square() * as_background)
        .sum(3);
  }

  const Batch* batch_;
  SetLossOptions options_;
  Tensor logits_;
  Tensor boxes_;
  Tensor corners_;
  Tensor true_boxes_;
  std::vector<MaskLoss> masks_;
};

std::vector<LayerLosses> losses_of_each(std::span<const QueryOutputs> outputs, const Batch& batch,
                                        const SetLossOptions& options) {
  std::optional<TrueMasks> truth;
  std::vector<LayerLosses> all;
  int64_t stream = 0;
  for (const QueryOutputs& one : outputs) {
    std::vector<MaskLoss> masks;
    for (const MaskVectors& vectors : one.masks) {
      if (!truth) truth.emplace(batch);
      masks.emplace_back(vectors, *truth, batch.seeds, stream++);
    }
    all.emplace_back(one, batch, options, std::move(masks));
  }
  return all;
}

}  // namespace

Losses set_losses(std::span<const QueryOutputs> outputs, int64_t groups, const Batch& batch,
                  Collective& ranks, const SetLossOptions& options) {
  constexpr std::array kNames = {"loss_ce", "loss_bbox", "loss_giou", "loss_mask_ce",
                                 "loss_mask_dice"};
  enter_stage("matching");
  const std::vector<LayerLosses> parts = losses_of_each(outputs, batch, options);
  std::vector<Tensor> costs(parts.size());
  for (size_t i = 0; i < parts.size(); ++i)
    costs[i] = parts[i].costs().unflatten(3, {groups, -1}).movedim(3, 1);
  const std::vector<Tensor> objects = ops::hungarian_match(costs, batch.objects.boxes.counts);

  enter_stage("loss");
  const Tensor count = normalizer(batch.objects.boxes.present().expand({groups, -1, -1}), ranks);
  Losses losses;
  Tensor auxiliary;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Tensor values =
        parts[i].values(objects[i].movedim(1, 2).flatten(2), groups, count, ranks);
    auxiliary = i == 0 ? values.slice(1, 0, -1).sum() : auxiliary + values.sum();
    for (int64_t kind = 0; i == 0 && kind < values.size(0); ++kind)
      losses.push_back({.name = kNames.at(kind), .value = values[kind][-1]});
  }
  if (options.auxiliary) losses.push_back({.name = "loss_aux", .value = auxiliary});
  return losses;
}

}  // namespace goshawk
