#pragma once

#include "goshawk/modeling/layers/precision.h"
#include "goshawk/structures/recording.h"

namespace goshawk {

/// What a head says about K anchors of each image.
struct AnchorPredictions {
  Tensor logits;  // [N, K] of an RPN, or [N, K, classes] of a one-stage head, with no background
  Tensor deltas;  // [N, K, 4]

  AnchorPredictions of_image(int64_t row) const {
    return {.logits = logits.narrow(0, row, 1), .deltas = deltas.narrow(0, row, 1)};
  }
};

/// A convolution's output [N, A·values, H, W] as float32 [N, H·W·A, values], in the order of the
/// anchors.
inline Tensor by_anchor(const Tensor& map, int64_t values) {
  return widened(map.permute({0, 2, 3, 1}).reshape_symint({length_of(map, 0), -1, values}));
}

}  // namespace goshawk
