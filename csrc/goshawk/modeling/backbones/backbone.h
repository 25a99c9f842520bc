#pragma once

#include "goshawk/structures/boxes.h"

namespace goshawk {

/// Feature maps [N, C, H, W], finest first.
using Features = std::vector<Tensor>;

/// Turns images into feature maps. A neck makes the levels of them that the heads read.
class Backbone {
 public:
  virtual ~Backbone() = default;

  /// It computes in the precision of `images`.
  virtual Features operator()(const Tensor& images) const = 0;
  /// Of each feature map.
  virtual std::vector<int64_t> channels() const = 0;
  /// The images' sides must be multiples of this.
  virtual int size_divisibility() const { return 1; }
};

}  // namespace goshawk
