#include "goshawk/config/options.h"

namespace goshawk {

AnchorOptions ModelOptions::anchors() const {
  if (!dense.on) return rpn.anchors;
  AnchorOptions octaves{
      .strides = dense.strides, .aspect_ratios = dense.aspect_ratios, .conventions = conventions};
  for (const double base : dense.base_sizes) {
    std::vector<double>& sizes = octaves.sizes.emplace_back();
    for (int i = 0; i < dense.scales_per_octave; ++i) {
      const double size =
          base * std::pow(dense.octave, static_cast<double>(i) / dense.scales_per_octave);
      sizes.push_back(conventions == Conventions::kTorchvision ? std::floor(size) : size);
    }
  }
  return octaves;
}

}  // namespace goshawk
