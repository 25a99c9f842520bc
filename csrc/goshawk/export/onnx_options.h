#pragma once

namespace goshawk {

struct OnnxOptions {
  /// Of the input. With them, every shape is static.
  int height = 0;
  int width = 0;
  bool half_weights = false;
  bool pastes_masks = false;

  bool is_static() const { return height > 0; }
  bool operator==(const OnnxOptions&) const = default;
};

}  // namespace goshawk
