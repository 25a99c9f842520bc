#pragma once

#include <opencv2/core/mat.hpp>

#include <span>

#include "goshawk/annotations/results.h"

namespace goshawk {

/// A copy of the BGR `image` with the masks, boxes, class names and scores of `results`. A small
/// image is enlarged, so that the names can be read. Earlier results lie on top.
cv::Mat draw_results(const cv::Mat& image, std::span<const Result> results,
                     std::span<const Category> categories);

/// Writes a BGR image atomically, in the format of the path's extension.
void write_picture(const std::filesystem::path& path, const cv::Mat& picture);

}  // namespace goshawk
