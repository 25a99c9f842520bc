#pragma once

#include <cstdint>

namespace goshawk::ops {

/// Rows of floats, each padded to whole vectors.
struct Rows {
  float* data = nullptr;
  int64_t stride = 0;
  int64_t rows = 0;
  int64_t columns = 0;
};

/// Turns each row into the softmax of its values times `scale`.
void softmax_rows(const Rows& logits, float scale);

/// Takes `gradients`, which are laid out like `softmax`, back to the logits in place.
void softmax_rows_backward(const Rows& softmax, float scale, float* gradients);

}  // namespace goshawk::ops
