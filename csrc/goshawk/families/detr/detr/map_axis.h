#pragma once

#include "goshawk/structures/boxes.h"

namespace goshawk {

/// One axis of the feature map of a padded batch.
class MapAxis {
 public:
  /// The map has so many `cells` for the batch's `pixels`, of which the images have `lengths` [N].
  MapAxis(const SymInt& cells, const SymInt& pixels, const Tensor& lengths);

  /// [N, cells] bool: whether the cell starts in the image.
  const Tensor& present() const { return present_; }
  /// [N, cells]: rising to 1 at the last such cell.
  Tensor places() const;
  /// [..., N, Q, cells]: the part that each cell has of a span, as far as that lies in the image.
  /// `middles` and `extents` are [..., N, Q, 1], in fractions of the image.
  Tensor shares_of(const Tensor& middles, const Tensor& extents) const;

 private:
  Tensor indices_;
  Tensor stride_;
  Tensor lengths_;  // [N, 1]
  Tensor present_;
};

}  // namespace goshawk
