#pragma once

#include <span>
#include "goshawk/annotations/dataset.h"
#include "goshawk/base/output_folder.h"

namespace goshawk {

/// A copy of an image for other programs. One that has an EXIF orientation is saved as it was
/// labelled and without the tag, so that all see it alike.
struct ImageCopy {
  /// The name keeps its extension, unless the copy has another format.
  ImageCopy(const Image& image, fs::path wanted_name);

  void write(OutputFolder& folder, std::span<const double> pixel_range) const;

  Image original;  // without its objects
  fs::path name;
  bool has_tag = false;
};

}  // namespace goshawk
