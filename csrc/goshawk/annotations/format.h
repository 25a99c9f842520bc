#pragma once

namespace goshawk {

/// With label maps, an image's objects are the values in its `label_file`. Each has the value as
/// its id, its number of pixels as its area, and the whole image as its box.
enum class Format {
  kCoco,
  kVoc,
  kYolo,
  kCityscapes,
  kLabelMaps,
  kLabelMe,
  kVia,
  kCvat,
  kLabelStudio
};

/// Whether coordinates are fractions of the image's sides, until `scale_to_pixels`.
constexpr bool has_fractions(Format format) {
  return format == Format::kYolo || format == Format::kLabelStudio;
}

}  // namespace goshawk
