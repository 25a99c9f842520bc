#pragma once

#include <opencv2/core/mat.hpp>

#include <string_view>

namespace goshawk {

/// Decodes a JPEG to 8-bit BGR. Where OpenCV would fill in grey for missing data, this throws
/// InputError with just the reason. It gives an empty image for CMYK, and for more than 8 bits.
cv::Mat decode_jpeg(std::string_view bytes);

}  // namespace goshawk
