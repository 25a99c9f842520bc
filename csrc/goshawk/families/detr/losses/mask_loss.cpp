#include "goshawk/families/detr/losses/mask_loss.h"

#include "goshawk/modeling/layers/precision.h"
#include "goshawk/ops/attention/deformable_attention.h"
#include "goshawk/ops/roi/mask_targets.h"
#include "goshawk/ops/runtime/random_bits.h"

namespace goshawk {
namespace {

constexpr int64_t kCellsPerPoint = 16;
constexpr int64_t kOversampling = 3;

/// [N, P, C]: `map` [N, H, W, C] at `points` [N, P, 2]. Its border reaches to the edge.
Tensor interpolated(const Tensor& map, const Tensor& points) {
  const auto inside = [&](int64_t axis, int64_t cells) {
    const double half = 0.5 / static_cast<double>(cells);
    return points.select(2, axis).clamp(half, 1 - half);
  };
  const Tensor locations = at::stack({inside(0, map.size(2)), inside(1, map.size(1))}, 2)
                               .view({points.size(0), -1, 1, 1, 1, 2});
  const ops::LevelShape level = {map.size(1), map.size(2)};
  return ops::deformable_attention(widened(map).flatten(1, 2).unsqueeze(2), {&level, 1}, locations,
                                   at::ones_like(locations.select(5, 0)));
}

Tensor dice_of(const Tensor& shared, const Tensor& total) {
  return 1 - (2 * shared + 1) / (total + 1);
}

/// [N, K, C]: the rows of `table` [N, R, C] at `indices` [N, K].
Tensor rows_at(const Tensor& table, const Tensor& indices) {
  return table.gather(1, indices.unsqueeze(2).expand({-1, -1, table.size(2)}));
}

}  // namespace

TrueMasks::TrueMasks(const Batch& batch) : side_(batch.images.size(2)) {
  const Tensor real = batch.objects.boxes.present();
  const Tensor whole = at::cat({at::zeros_like(batch.sizes), batch.sizes}, 1)
                           .unsqueeze(1)
                           .expand({-1, real.size(1), -1});
  const Tensor slots = at::arange(real.size(1), batch.seeds.options()).expand_as(real);
  const ops::MaskTargets drawn = ops::mask_targets(whole, slots.masked_fill(~real, -1),
                                                   batch.objects, static_cast<int>(side_));
  objects_ = drawn.chosen;
  bitmaps_ = drawn.masks.flatten(1);
  present_ =
      at::zeros({real.numel()}, batch.sizes.options()).index_fill_(0, objects_, 1).view_as(real);
}

Tensor TrueMasks::under(const Tensor& points) const {
  const Tensor pixels = (points * side_).to(at::kLong).clamp_max(side_ - 1);
  const Tensor cells = (pixels.select(2, 1) * side_ + pixels.select(2, 0))
                           .index_select(0, at::floor_divide(objects_, present_.size(1)));
  return at::zeros({present_.numel(), points.size(1)}, points.options())
      .index_copy_(0, objects_, bitmaps_.gather(1, cells))
      .unflatten(0, present_.sizes());
}

MaskLoss::MaskLoss(const MaskVectors& masks, const TrueMasks& truth, const Tensor& seeds,
                   int64_t stream)
    : matching_points_(
          std::max<int64_t>(masks.pixels.size(1) * masks.pixels.size(2) / kCellsPerPoint, 1)),
      loss_points_(std::max(matching_points_, masks.pixels.size(1))),
      uncertain_points_(3 * loss_points_ / 4),
      present_(truth.present()),
      queries_(masks.queries),
      bias_(masks.bias) {
  const int64_t count = matching_points_ + (kOversampling + 1) * loss_points_ - uncertain_points_;
  const Tensor points = (ops::random_keys(seeds, 2 * count, stream).to(at::kFloat) * 0x1p-32)
                            .unflatten(1, {count, 2});
  pixels_ = interpolated(masks.pixels, points);
  truth_ = truth.under(points);
}

MaskErrors MaskLoss::costs() const {
  const at::NoGradGuard no_gradient;
  const Tensor logits = pixels_.slice(1, 0, matching_points_).matmul(queries_.mT()) + bias_;
  const Tensor truth = truth_.slice(2, 0, matching_points_);
  const Tensor probabilities = logits.sigmoid();
  const Tensor present = present_.unsqueeze(2);
  return {.entropy = (at::softplus(logits).sum(1, /*keepdim=*/true) - truth.matmul(logits)) *
                     (present / matching_points_),
          .dice = dice_of(truth.matmul(probabilities),
                          probabilities.sum(1, /*keepdim=*/true) + truth.sum(2, /*keepdim=*/true)) *
                  present};
}

MaskErrors MaskLoss::errors(const Tensor& objects, int64_t most) const {
  const auto [matched, queries] = objects.topk(std::min(most, objects.size(1)), 1);
  const Tensor slots = matched.clamp_min(0);
  const Tensor counted = present_.gather(1, slots) * (matched >= 0);
  const Tensor all_logits =
      rows_at(queries_, queries).matmul(pixels_.slice(1, matching_points_).mT()) + bias_;

  const int64_t candidates = kOversampling * loss_points_;
  const Tensor uncertain =
      std::get<1>(all_logits.detach()
                      .slice(2, 0, candidates)
                      .abs()
                      .topk(uncertain_points_, 2, /*largest=*/false, /*sorted=*/false));
  const auto at_points = [&](const Tensor& all) {
    return at::cat({all.gather(2, uncertain), all.slice(2, candidates)}, 2);
  };
  const Tensor logits = at_points(all_logits);
  const Tensor truth = at_points(rows_at(truth_.slice(2, matching_points_), slots));
  const Tensor probabilities = logits.sigmoid();
  return {
      .entropy = ((at::softplus(logits) - truth * logits).mean(2) * counted).sum(),
      .dice = (dice_of((probabilities * truth).sum(2), (probabilities + truth).sum(2)) * counted)
                  .sum()};
}

}  // namespace goshawk
