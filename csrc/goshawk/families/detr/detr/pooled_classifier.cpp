#include "goshawk/families/detr/detr/pooled_classifier.h"

namespace goshawk {

PooledClassifier::PooledClassifier(const Scope& scope, int64_t channels, int labels)
    : norm_(scope / "norm", channels),
      logits_((scope / "logits").by_class({}), channels, labels, Init::constant(0)) {}

Tensor PooledClassifier::operator()(const Tensor& map, const MapAxis& rows, const MapAxis& columns,
                                    const Tensor& boxes) const {
  const auto part = [&](int64_t index) { return boxes.detach().narrow(3, index, 1); };
  const Tensor shares = rows.shares_of(part(1), part(3)).unsqueeze(4) *
                        columns.shares_of(part(0), part(2)).unsqueeze(3);
  // Classifying and averaging commute, and there are fewer labels than channels.
  return shares.flatten(3).matmul(logits_(norm_(map.permute({0, 2, 3, 1}).flatten(1, 2))));
}

}  // namespace goshawk
