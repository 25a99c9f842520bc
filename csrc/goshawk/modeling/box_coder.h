#pragma once

#include <vector>

#include "goshawk/structures/boxes.h"

namespace goshawk {

/// Expresses a box as the change of centre and size from a reference box. All tensors are [..., 4].
class BoxCoder {
 public:
  /// `weights` scale the x, y, width and height deltas.
  explicit BoxCoder(std::vector<double> weights = {1, 1, 1, 1}) : weights_(std::move(weights)) {}

  Tensor encode(const Tensor& boxes, const Tensor& references) const;
  Tensor decode(const Tensor& deltas, const Tensor& references) const;

 private:
  std::vector<double> weights_;
};

}  // namespace goshawk
