#include "goshawk/data/transforms/augmentation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include "goshawk/data/transforms/objects.h"
#include "goshawk/data/transforms/resize.h"

namespace goshawk {
namespace {

constexpr int kCropTries = 10;
constexpr double kLeastVisible = 0.25;

/// One of the objects in the sample's crop; or none at times, so that the background is seen too.
std::optional<Rect> random_object(const Sample& sample, Random random) {
  constexpr double kBackgroundChance = 0.2;
  std::vector<Rect> boxes;
  for (const Object& object : sample.image->objects) {
    if (is_trainable(object, *sample.image, sample.transform.crop)) boxes.push_back(object.box);
  }
  if (boxes.empty() || random.chance(kBackgroundChance)) return std::nullopt;
  return boxes[random.below(boxes.size())];
}

/// A part of `window` that has this size, and as much as it can of any `object`.
cv::Rect crop_around(const std::optional<Rect>& object, cv::Size size, cv::Rect window,
                     Random random) {
  const auto start = [&](int first, int length, int kept, double near, double extent) {
    const auto inside = [&](double place) {
      return std::clamp<double>(place, first, first + length - kept);
    };
    const double one = object ? inside(near) : first;
    const double other = object ? inside(near + extent - kept) : first + length - kept;
    return static_cast<int>(std::lround(random.uniform(one, other)));
  };
  const Rect box = object.value_or(Rect());
  const int x = start(window.x, window.width, size.width, box.x, box.width);
  return {{x, start(window.y, window.height, size.height, box.y, box.height)}, size};
}

/// A part of `window`. `fraction` draws how much of a side it keeps.
template <class Fraction>
cv::Rect random_crop(const Image& image, cv::Rect window, Random random, const Fraction& fraction) {
  const auto span = [&](int first, int side) {
    const int length = std::clamp(static_cast<int>(std::ceil(side * fraction(random))), 1, side);
    return std::pair(first + static_cast<int>(random.below(side - length + 1)), length);
  };
  cv::Rect crop;
  for (int tries = 0; tries < kCropTries; ++tries) {
    std::tie(crop.x, crop.width) = span(window.x, window.width);
    std::tie(crop.y, crop.height) = span(window.y, window.height);
    if (std::ranges::any_of(
            image.objects, [&](const Object& object) { return is_trainable(object, image, crop); }))
      break;
  }
  return crop;
}

}  // namespace

Sample RandomCrop::operator()(Sample sample, const Random& random) const {
  ImageTransform& transform = sample.transform;
  transform.crop = random_crop(*sample.image, transform.crop, random.fork("crop"),
                               [&](Random& draws) { return draws.uniform(min_fraction_, 1); });
  transform.size = transform.crop.size();
  return sample;
}

Sample RandomSquareCrop::operator()(Sample sample, const Random& random) const {
  // RF-DETR's: at least 384 pixels of a short side of 400, 500 or 600.
  constexpr std::array kLeastFractions = {0.96, 0.768, 0.64};
  Random draws = random.fork("square");
  if (!draws.chance(probability_)) return sample;
  ImageTransform& transform = sample.transform;
  const double least = kLeastFractions.at(draws.below(kLeastFractions.size()));
  const auto side = static_cast<int>(
      std::ceil(draws.uniform(least, 1) * std::min(transform.crop.width, transform.crop.height)));
  transform.size = {side, side};
  transform.crop = crop_around(std::nullopt, transform.size, transform.crop, draws);
  return sample;
}

Sample RandomSlice::operator()(Sample sample, const Random& random) const {
  constexpr double kRoom = 1.5;
  ImageTransform& transform = sample.transform;
  const std::optional<Rect> object = random_object(sample, random.fork("sliced object"));
  const int side = std::max(
      side_, object ? static_cast<int>(kRoom * std::max(object->width, object->height)) : 0);
  transform.size = {std::min(side, transform.crop.width), std::min(side, transform.crop.height)};
  transform.crop = crop_around(object, transform.size, transform.crop, random.fork("slice"));
  transform.least_visible = kLeastVisible;
  return sample;
}

Sample RandomSlice::largest(Sample sample) const {
  cv::Size& size = sample.transform.size;
  size = {std::min(side_, size.width), std::min(side_, size.height)};
  return sample;
}

Sample cropped_to(Sample sample, cv::Size room, const Random& random) {
  ImageTransform& transform = sample.transform;
  const cv::Size kept(std::min(transform.size.width, room.width),
                      std::min(transform.size.height, room.height));
  if (kept == transform.size) return sample;
  const auto own_pixels = [](int64_t crop, int limited, int resized) {
    return std::max(static_cast<int>((crop * limited + resized / 2) / resized), 1);
  };
  transform.crop =
      crop_around(random_object(sample, random.fork("kept object")),
                  {own_pixels(transform.crop.width, kept.width, transform.size.width),
                   own_pixels(transform.crop.height, kept.height, transform.size.height)},
                  transform.crop, random.fork("limit"));
  transform.size = kept;
  transform.least_visible = kLeastVisible;
  return sample;
}

Sample LimitSize::operator()(Sample sample, const Random& random) const {
  return cropped_to(sample, largest(sample).transform.size, random);
}

Sample LimitSize::largest(Sample sample) const {
  const bool is_tall = sample.image->height >= sample.image->width;  // as batches are grouped
  cv::Size& size = sample.transform.size;
  size = {std::min(size.width, is_tall ? short_side_ : long_side_),
          std::min(size.height, is_tall ? long_side_ : short_side_)};
  return sample;
}

Sample ResizeShortSide::operator()(Sample sample, const Random& random) const {
  return resized(sample, short_sides_[random.fork("size").below(short_sides_.size())]);
}

Sample ResizeShortSide::largest(Sample sample) const {
  return resized(sample, std::ranges::max(short_sides_));
}

Sample ResizeShortSide::resized(Sample sample, int short_side) const {
  sample.transform.size = resized_size(sample.transform.size, short_side, long_side_, conventions_);
  sample.transform.conventions = conventions_;
  return sample;
}

Sample ResizeToSquare::operator()(Sample sample, const Random& /*random*/) const {
  return resized(sample, sides_[sample.of_batch.fork("size").below(sides_.size())]);
}

Sample ResizeToSquare::resized(Sample sample, int side) const {
  sample.transform.size = {side, side};
  sample.transform.conventions = conventions_;
  return sample;
}

Sample ScaleJitter::operator()(Sample sample, const Random& random) const {
  const double factor = random.fork("scale").uniform(least_, most_);
  ImageTransform& transform = sample.transform;
  if (factor > 1) {  // to enlarge and then crop is to show a smaller crop at the same size
    transform.crop = random_crop(*sample.image, transform.crop, random.fork("window"),
                                 [&](Random& /*unused*/) { return 1 / factor; });
    return sample;
  }
  for (int* side : {&transform.size.width, &transform.size.height})
    *side = std::max(static_cast<int>(std::lround(*side * factor)), 1);
  return sample;
}

Sample RandomScale::operator()(Sample sample, const Random& random) const {
  constexpr double kLongest = 1 << 30;
  const double factor = random.fork("scale").uniform(least_, most_);
  for (int* side : {&sample.transform.size.width, &sample.transform.size.height})
    *side = static_cast<int>(std::clamp(std::ceil(factor * *side), 1.0, kLongest));
  return sample;
}

Sample RandomWindow::operator()(Sample sample, const Random& random) const {
  const auto start = [](int side, int kept, Random draws) {
    const int padding = side < kept ? (kept - side) / 2 + 1 : 0;
    return static_cast<int>(draws.uniform() * (side + 2 * padding - kept)) - padding;
  };
  const cv::Size resized = sample.transform.size;
  sample.transform.window = cv::Rect({start(resized.width, size_.width, random.fork("x")),
                                      start(resized.height, size_.height, random.fork("y"))},
                                     size_);
  return sample;
}

Sample RandomWindow::largest(Sample sample) const {
  sample.transform.window = cv::Rect({}, size_);
  return sample;
}

Sample RandomFlip::operator()(Sample sample, const Random& random) const {
  sample.transform.mirrored = random.fork("mirror").chance(horizontal_);
  sample.transform.upside_down = random.fork("upside down").chance(vertical_);
  return sample;
}

Sample ColourJitter::operator()(Sample sample, const Random& random) const {
  Random draws = random.fork("colour");
  const auto factor = [&](double reach) {
    return draws.uniform(std::max(1 - reach, 0.0), 1 + reach);
  };
  sample.transform.colour = {.brightness = factor(options_.brightness),
                             .contrast = factor(options_.contrast),
                             .saturation = factor(options_.saturation),
                             .hue = draws.uniform(-options_.hue, options_.hue)};
  return sample;
}

Compose object_augmentation(const InputOptions& options) {
  Compose steps;
  if (options.tile_side > 0) steps.then(RandomSlice(options.tile_side));
  if (options.least_crop < 1) steps.then(RandomCrop(options.least_crop));
  if (options.square_crop_probability > 0)
    steps.then(RandomSquareCrop(options.square_crop_probability));
  if (options.is_square()) {
    steps.then(ResizeToSquare(options.train_short_sides, options.conventions));
  } else {
    steps.then(
        ResizeShortSide(options.train_short_sides, options.train_long_side, options.conventions));
  }
  if (const std::vector<double>& range = options.scale_jitter;
      !range.empty() && !options.is_square())
    steps.then(ScaleJitter(range[0], range[1]));
  if (const std::vector<int>& sides = options.largest_crop; !sides.empty())
    steps.then(LimitSize(sides[0], sides[1]));
  return steps.then(RandomFlip(options.flip_probability, options.vertical_flip_probability))
      .then(ColourJitter(options.colour));
}

}  // namespace goshawk
