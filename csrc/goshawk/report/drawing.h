#pragma once

#include <opencv2/core/mat.hpp>

#include <span>

#include "goshawk/annotations/results.h"

namespace goshawk {

/// A copy of the BGR `image` with the masks, boxes, class names and scores of `results`. A small
/// image is enlarged, so that the names can be read. Earlier results lie on top.
cv::Mat draw_results(const cv::Mat& image, std::span<const Result> results,
                     std::span<const Category> categories);

/// The BGR `image` with its objects, in a square tile of this side that is captioned with its
/// file's name. Crowds and ignored objects are grey.
cv::Mat draw_labels(const cv::Mat& image, const Image& record, std::span<const Category> categories,
                    int side);

/// Tiles of one size, in rows.
cv::Mat contact_sheet(std::span<const cv::Mat> tiles);

/// Writes a BGR image atomically, in the format of the path's extension.
void write_picture(const std::filesystem::path& path, const cv::Mat& picture);

}  // namespace goshawk
