#pragma once

#include <opencv2/core/mat.hpp>

#include <span>

#include "goshawk/annotations/dataset.h"

namespace goshawk {

/// The pixels as the file stores them, in their own depth and channels. The format is told by the
/// content. Throws InputError, naming the file, if it is no whole image.
cv::Mat decode_file(const std::filesystem::path& file);

/// Those pixels as 8-bit BGR. Grey is repeated, and transparency is dropped. `deep_range` has the
/// values of black and white in deeper images, or is empty for those of their type.
cv::Mat to_bgr(const cv::Mat& stored, std::span<const double> deep_range,
               const std::filesystem::path& file);

/// Both, and then the image's orientation. Throws InputError unless the result has the image's
/// size.
cv::Mat decode_image(const Image& image, std::span<const double> deep_range);

}  // namespace goshawk
