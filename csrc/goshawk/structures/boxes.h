#pragma once

#include <ATen/ATen.h>
#include "goshawk/structures/recording.h"

namespace goshawk {

using at::Tensor;

/// Some boxes for each of N images, padded to K. A box is (x1, y1, x2, y2) in the pixels of the
/// network's input; docs/models.md has the details.
struct Boxes {
  Tensor corners;  // [N, K, 4] float32
  Tensor counts;   // [N] int64

  /// [N, K] bool: false for the padding.
  Tensor present() const {
    return at::arange(length_of(corners, 1), counts.options()) < counts.unsqueeze(1);
  }

  Boxes to(at::Device device) const {
    return {.corners = corners.to(device), .counts = counts.to(device)};
  }
};

/// A flat list of R boxes from any images of a batch.
struct Rois {
  Tensor corners;  // [R, 4] float32
  Tensor images;   // [R] int64

  /// All N·K boxes of `corners` [N, K, 4], image by image.
  static Rois all_of(const Tensor& corners) {
    const Tensor images = at::arange(length_of(corners, 0), corners.options().dtype(at::kLong));
    return {.corners = corners.flatten(0, 1),
            .images = images.unsqueeze(1).expand_symint({-1, length_of(corners, 1)}).flatten()};
  }

  Rois select(const Tensor& indices) const {
    return {.corners = corners.index_select(0, indices), .images = images.index_select(0, indices)};
  }
};

}  // namespace goshawk
