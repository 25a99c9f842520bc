#pragma once

#include <opencv2/core/mat.hpp>

#include "goshawk/annotations/dataset.h"

namespace goshawk {

/// The image's pixels as 8-bit BGR. An EXIF rotation is applied only if that is what gives the size
/// stated in the annotations. Throws InputError if the file is no image, or has another size.
cv::Mat decode_image(const Image& image);

}  // namespace goshawk
