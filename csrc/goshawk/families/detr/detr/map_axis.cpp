#include "goshawk/families/detr/detr/map_axis.h"

namespace goshawk {

MapAxis::MapAxis(const SymInt& cells, const SymInt& pixels, const Tensor& lengths)
    : indices_(at::arange(cells, lengths.options())),
      stride_(at::full({}, pixels, lengths.options()) / at::full({}, cells, lengths.options())),
      lengths_(lengths.unsqueeze(1)),
      present_((indices_ * stride_).floor() < lengths_) {}

Tensor MapAxis::places() const {
  return (indices_ + 1) / (present_.sum(1, /*keepdim=*/true, at::kFloat) + 1e-6);
}

Tensor MapAxis::shares_of(const Tensor& middles, const Tensor& extents) const {
  const auto edges = [&](const Tensor& indices) {
    return (indices * stride_ / lengths_).clamp_max(1).unsqueeze(1);
  };
  const Tensor overlaps = (at::minimum(middles + extents / 2, edges(indices_ + 1)) -
                           at::maximum(middles - extents / 2, edges(indices_)))
                              .clamp_min(0);
  return overlaps / (overlaps.sum(-1, /*keepdim=*/true) + 1e-6);
}

}  // namespace goshawk
