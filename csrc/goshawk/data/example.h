#pragma once

#include <opencv2/core/mat.hpp>

#include <array>
#include <span>

#include "goshawk/annotations/dataset.h"
#include "goshawk/structures/instance_mask.h"

namespace goshawk {

/// How an image is shown to the network.
struct View {
  cv::Size size;
  bool mirrored = false;
};

/// An object in the pixels of a view.
struct Instance {
  std::array<float, 4> corners{};
  int label = 0;
  InstanceMask mask;
};

/// One image of a batch, before normalisation and padding.
struct Example {
  cv::Mat pixels;  // 8-bit BGR
  std::vector<Instance> instances;
  uint64_t seed = 0;
};

/// Whether training uses the object: it is no crowd, and over a pixel each way of it is in the
/// image.
bool is_trainable(const Object& object, const Image& image);

/// Decodes, resizes and mirrors the image.
cv::Mat pixels_in_view(const Image& image, const View& view);

/// The trainable objects. `label_of` has the label of each of the data set's categories.
std::vector<Instance> instances_in_view(const Image& image, const View& view,
                                        std::span<const int> label_of, bool with_masks);

}  // namespace goshawk
