#pragma once

#include "goshawk/config/options.h"
#include "goshawk/data/transforms/transform.h"

namespace goshawk {

/// Keeps a random part, with at least this fraction of each side. A crop that has none of the
/// image's objects is drawn again a few times, and the last then trains as background.
class RandomCrop final : public Transform {
 public:
  explicit RandomCrop(double min_fraction) : min_fraction_(min_fraction) {}
  Sample operator()(Sample sample, const Random& random) const override;

 private:
  double min_fraction_;
};

/// With this probability, keeps a random square that has most of the short side.
class RandomSquareCrop final : public Transform {
 public:
  explicit RandomSquareCrop(double probability) : probability_(probability) {}
  Sample operator()(Sample sample, const Random& random) const override;

 private:
  double probability_;
};

/// Keeps a square of this side, mostly around an object. It is larger for an object that needs
/// that.
class RandomSlice final : public Transform {
 public:
  explicit RandomSlice(int side) : side_(side) {}
  Sample operator()(Sample sample, const Random& random) const override;
  Sample largest(Sample sample) const override;

 private:
  int side_;
};

/// Crops a resized image to at most `room`, mostly around an object.
Sample cropped_to(Sample sample, cv::Size room, const Random& random);

/// The same for a short and a long side.
class LimitSize final : public Transform {
 public:
  LimitSize(int short_side, int long_side) : short_side_(short_side), long_side_(long_side) {}
  Sample operator()(Sample sample, const Random& random) const override;
  Sample largest(Sample sample) const override;

 private:
  int short_side_;
  int long_side_;
};

/// Resizes to one of `short_sides`, unless the long side would then pass its limit.
class ResizeShortSide final : public Transform {
 public:
  ResizeShortSide(std::vector<int> short_sides, int long_side, Conventions conventions)
      : short_sides_(std::move(short_sides)), long_side_(long_side), conventions_(conventions) {}
  Sample operator()(Sample sample, const Random& random) const override;
  Sample largest(Sample sample) const override;

 private:
  Sample resized(Sample sample, int short_side) const;

  std::vector<int> short_sides_;
  int long_side_;
  Conventions conventions_;
};

/// Stretches all images of a batch to a square with one of these sides.
class ResizeToSquare final : public Transform {
 public:
  ResizeToSquare(std::vector<int> sides, Conventions conventions)
      : sides_(std::move(sides)), conventions_(conventions) {}
  Sample operator()(Sample sample, const Random& random) const override;
  Sample largest(Sample sample) const override { return resized(sample, std::ranges::max(sides_)); }

 private:
  Sample resized(Sample sample, int side) const;

  std::vector<int> sides_;
  Conventions conventions_;
};

/// Multiplies the size by a random factor. An image that grows is cropped to the size that it had.
class ScaleJitter final : public Transform {
 public:
  ScaleJitter(double least, double most) : least_(least), most_(most) {}
  Sample operator()(Sample sample, const Random& random) const override;

 private:
  double least_;
  double most_;
};

/// Multiplies the size by a random factor, and rounds up.
class RandomScale final : public Transform {
 public:
  RandomScale(double least, double most) : least_(least), most_(most) {}
  Sample operator()(Sample sample, const Random& random) const override;

 private:
  double least_;
  double most_;
};

/// Keeps a random part of the resized image that has this size, with padding if the image is
/// smaller.
class RandomWindow final : public Transform {
 public:
  explicit RandomWindow(cv::Size size) : size_(size) {}
  Sample operator()(Sample sample, const Random& random) const override;
  Sample largest(Sample sample) const override;

 private:
  cv::Size size_;
};

/// Mirrors, and flips upside down, each with its probability.
class RandomFlip final : public Transform {
 public:
  RandomFlip(double horizontal, double vertical) : horizontal_(horizontal), vertical_(vertical) {}
  Sample operator()(Sample sample, const Random& random) const override;

 private:
  double horizontal_;
  double vertical_;
};

/// Changes brightness, contrast, saturation and hue.
class ColourJitter final : public Transform {
 public:
  explicit ColourJitter(const ColourJitterOptions& options) : options_(options) {}
  Sample operator()(Sample sample, const Random& random) const override;

 private:
  ColourJitterOptions options_;
};

/// The steps that the options ask for, for images of objects.
Compose object_augmentation(const InputOptions& options);

}  // namespace goshawk
