#pragma once

#include <opencv2/core.hpp>
#include <string>

namespace goshawk {

/// One line of UTF-8 in any script, as each pixel's coverage from 0 to 255. `size` is the font's in
/// pixels. A character that the built-in font lacks is taken from the machine's fonts, or else is
/// spelt as its code point, with a warning.
cv::Mat1b rasterize_text(const std::string& text, int size);

}  // namespace goshawk
