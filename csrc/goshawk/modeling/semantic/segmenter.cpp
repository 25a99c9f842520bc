#include "goshawk/modeling/semantic/segmenter.h"

#include "goshawk/modeling/losses/hard_pixels.h"
#include "goshawk/modeling/semantic/pixel_scoring.h"
#include "goshawk/ops/pixel_losses.h"
#include "goshawk/structures/stage_clock.h"

namespace goshawk {
namespace {

/// Training's crops need no padding, but the images of validation do.
Tensor padded(const Tensor& maps) {
  constexpr int64_t kUnit = BiSeNetV2::kSizeDivisibility;
  const auto lack = [&](int64_t axis) { return (kUnit - maps.size(axis) % kUnit) % kUnit; };
  return lack(-1) + lack(-2) == 0 ? maps : at::constant_pad_nd(maps, {0, lack(-1), 0, lack(-2)});
}

}  // namespace

Losses Segmenter::losses(const Batch& batch, Collective& ranks) const {
  const Tensor labels = padded(batch.label_maps);
  std::vector<Tensor> maps = network_.logits_of_each_head(
      padded(batch.images), at::GradMode::is_enabled() ? options_.dropout : 0, batch.seeds);

  enter_stage("loss");
  for (Tensor& map : maps) map = ops::pixel_losses(map, labels).flatten();
  const Tensor means =
      mean_of_hard_pixels(at::stack(maps), (labels > 0).sum(), options_.hard_pixels, ranks);
  Losses losses = {{.name = "loss_pre", .value = means[0]}};
  for (int64_t head = 1; head < means.size(0); ++head)
    losses.push_back({.name = "loss_aux" + std::to_string(head - 1), .value = means[head]});
  return losses;
}

Detections Segmenter::detect(const Batch& batch, std::span<const OtherView> others) const {
  TORCH_INTERNAL_ASSERT(others.empty());
  const at::NoGradGuard no_gradient;
  const Tensor scores =
      pixel_scores(network_, batch.images, options_.scoring).permute({0, 2, 3, 1});
  const auto [best, channels] = scores.max(3);
  return {.label_maps = channels.to(at::kInt) + 1, .certainty = best / scores.sum(3)};
}

}  // namespace goshawk
