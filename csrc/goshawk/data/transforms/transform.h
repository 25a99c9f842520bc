#pragma once

#include <memory>
#include <opencv2/core.hpp>
#include <optional>
#include "goshawk/annotations/dataset.h"
#include "goshawk/base/conventions.h"
#include "goshawk/base/random.h"
#include "goshawk/data/transforms/colour.h"

namespace goshawk {

/// What is to be done to an image, in this order. The steps are only noted here, so that they take
/// one pass over the pixels, and so that the size is known before the image is decoded.
struct ImageTransform {
  cv::Rect crop;  // in the image's own pixels; empty for all of it
  cv::Size size;  // to which that is resized
  /// The part of the resized image that is kept, if not all. What lies outside it is padding.
  std::optional<cv::Rect> window;
  bool mirrored = false;
  bool upside_down = false;
  ColourChange colour;
  Conventions conventions{};
  /// An object of which the crop keeps a smaller fraction is ignored.
  double least_visible = 0;

  cv::Size output_size() const { return window ? window->size() : size; }
};

/// An image with its labels, on its way to the network.
struct Sample {
  /// The image as it is.
  explicit Sample(const Image& source, Random shared = Random(0))
      : image(&source),
        of_batch(shared),
        transform{.crop = {0, 0, source.width, source.height},
                  .size = {source.width, source.height}} {}

  const Image* image;
  Random of_batch;  // the same for all images of a batch
  ImageTransform transform;
};

/// One step of augmentation. It sees the annotations and the seed, and never the pixels.
class Transform {
 public:
  virtual ~Transform() = default;

  /// All steps get the same `random`, and each forks it under names of its own.
  virtual Sample operator()(Sample sample, const Random& random) const = 0;

  /// The sample with the largest size that any seed gives it.
  virtual Sample largest(Sample sample) const { return sample; }
};

/// Transforms, one after the other.
class Compose final : public Transform {
 public:
  template <class Step>
  Compose& then(Step step) {
    steps_.push_back(std::make_shared<Step>(std::move(step)));
    return *this;
  }

  Sample operator()(Sample sample, const Random& random) const override {
    for (const auto& step : steps_) sample = (*step)(sample, random);
    return sample;
  }

  Sample largest(Sample sample) const override {
    for (const auto& step : steps_) sample = step->largest(sample);
    return sample;
  }

 private:
  std::vector<std::shared_ptr<const Transform>> steps_;
};

}  // namespace goshawk
