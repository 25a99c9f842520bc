#include "goshawk/families/detr/query_model.h"

#include "goshawk/families/detr/losses/set_loss.h"

namespace goshawk {
namespace {

QueryOutputs of_image(QueryOutputs outputs, int64_t row) {
  for (Tensor* by_layer : {&outputs.logits, &outputs.boxes})
    *by_layer = by_layer->narrow(1, row, 1);
  for (MaskVectors& masks : outputs.masks) {
    for (Tensor* vectors : {&masks.pixels, &masks.queries}) *vectors = vectors->narrow(0, row, 1);
  }
  return outputs;
}

}  // namespace

Losses QueryModel::losses(const Batch& batch, Collective& ranks) const {
  const auto [outputs, groups] = run(batch, loss_.auxiliary);
  return set_losses(outputs, groups, batch, ranks, loss_);
}

ModelOutput QueryModel::predict(const Batch& batch,
                                std::span<const AugmentedBatch> augmented) const {
  TORCH_INTERNAL_ASSERT(augmented.empty());
  const at::NoGradGuard no_gradient;
  return detect(run(batch, /*every_layer=*/false).outputs.front(), batch.sizes);
}

Validated QueryModel::validate(const Batch& batch,
                               std::span<const AugmentedBatch> augmented) const {
  TORCH_INTERNAL_ASSERT(augmented.empty());
  const at::NoGradGuard no_gradient;
  SingleRank alone;
  const auto [outputs, groups] = run(batch, loss_.auxiliary);
  Validated found{.output = detect(outputs.front(), batch.sizes)};
  for (int64_t row = 0; row < batch.images.size(0); ++row) {
    std::vector<QueryOutputs> own = outputs;
    for (QueryOutputs& one : own) one = of_image(one, row);
    found.losses.push_back(set_losses(own, groups, batch.slice(row, row + 1), alone, loss_));
  }
  return found;
}

}  // namespace goshawk
