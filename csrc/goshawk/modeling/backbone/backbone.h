#pragma once

#include <vector>

#include "goshawk/structures/boxes.h"

namespace goshawk {

/// Feature maps [N, C, H, W], finest first.
using Features = std::vector<Tensor>;

/// Turns images into feature maps that all have the same number of channels.
class Backbone {
 public:
  virtual ~Backbone() = default;

  virtual Features operator()(const Tensor& images) const = 0;
  virtual int64_t channels() const = 0;

  /// The images' sides must be multiples of this.
  virtual int size_divisibility() const = 0;

  /// Frees any memory that it keeps between passes.
  virtual void release_memory() const {}
};

}  // namespace goshawk
