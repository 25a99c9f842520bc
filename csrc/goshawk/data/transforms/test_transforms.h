#pragma once

#include "goshawk/config/options.h"
#include "goshawk/data/transforms/objects.h"
#include "goshawk/structures/batch.h"

namespace goshawk {

/// How images are resized and padded for testing, and their test-time augmentation.
class TestTransforms {
 public:
  TestTransforms(InputOptions options, int size_divisibility)
      : options_(std::move(options)), size_divisibility_(size_divisibility) {}

  /// For a model that resizes and pads each image itself.
  static TestTransforms none(InputOptions options) {
    TestTransforms transforms(std::move(options), 1);
    transforms.resizes_ = false;
    return transforms;
  }

  /// Whether several images may be in a batch.
  bool allows_batches() const {
    return resizes_ && !options_.test_augmentation.on() && options_.tile_side == 0;
  }

  /// The usual transform of an image of this size. The model's output is in its pixels.
  ImageTransform main(cv::Size size) const;

  /// The decoded image after that transform.
  cv::Mat pixels(const cv::Mat& image) const;

  /// A batch of such examples, which all pad to one size.
  Batch batch_of(std::vector<Example> examples) const;

  /// The image at the other sizes and flips of test-time augmentation, each as a batch of one.
  std::vector<AugmentedBatch> augmented(const cv::Mat& image) const;

  cv::Size canvas_of(cv::Size size) const;
  const InputOptions& options() const { return options_; }
  bool resizes() const { return resizes_; }

 private:
  ImageTransform resized(cv::Size size, int short_side, int long_side) const;
  ImageTransform usual(cv::Size size) const;
  cv::Size stretched_size(cv::Size size, const std::vector<double>& sides) const;

  InputOptions options_;
  int size_divisibility_;
  bool resizes_ = true;
};

}  // namespace goshawk
