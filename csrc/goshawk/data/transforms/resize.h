#pragma once

#include <opencv2/core/mat.hpp>

#include "goshawk/base/conventions.h"

namespace goshawk {

/// The size with the short side `short_side`, or less so that the long side is about `long_limit`.
/// maskrcnn-benchmark's rounding can pass the limit by a few pixels. No side becomes 0.
cv::Size resized_size(cv::Size size, int short_side, int long_limit, Conventions conventions = {});

/// The same as Hugging Face's transformers has it.
cv::Size resized_size_of_transformers(cv::Size size, int short_side, int long_limit);

/// Resizes an 8-bit, 3-channel image with exactly the pixels of Pillow's bilinear filter, which
/// imported weights were trained on. Unlike OpenCV's, it averages when it shrinks.
cv::Mat resize_image(const cv::Mat& image, cv::Size size, bool mirrored = false);

/// The same for a window of the image, whose edges need not fall between pixels.
cv::Mat resize_window(const cv::Mat& image, const cv::Rect2d& window, cv::Size size, bool mirrored);

}  // namespace goshawk
