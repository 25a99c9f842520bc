#pragma once

#include <opencv2/core/mat.hpp>

#include <span>

#include "goshawk/annotations/results.h"

namespace goshawk {

/// The least score of what is drawn, unless a user says otherwise.
constexpr double kSureScore = 0.5;

/// The mask's pixels within `window`, which holds all that are set. Those are 255.
cv::Mat1b bitmap_in(const Rle& mask, cv::Rect window);

/// A copy of the BGR `image` with the masks, boxes, joints, class names and scores of `results`. A
/// small image is enlarged, so that the names can be read. Earlier results lie on top.
cv::Mat draw_results(const cv::Mat& image, std::span<const Result> results,
                     std::span<const Category> categories);

/// The image, fitted into `room`, with only the boxes, joints and regions of `results`.
cv::Mat draw_small_results(const cv::Mat& image, std::span<const Result> results,
                           std::span<const Category> categories, cv::Size room);

/// Likewise with its labelled objects. Crowds and ignored objects are grey.
cv::Mat draw_small_labels(const cv::Mat& image, const Image& record,
                          std::span<const Category> categories, cv::Size room);

/// That, in a square tile of this side that is captioned with its file's name.
cv::Mat draw_labels(const cv::Mat& image, const Image& record, std::span<const Category> categories,
                    int side);

/// A grey image of 8 or 16 bits, in which each pixel of a region has its category's id.
cv::Mat draw_ids(cv::Size size, std::span<const Result> regions,
                 std::span<const Category> categories);

/// Tiles of one size, in rows.
cv::Mat contact_sheet(std::span<const cv::Mat> tiles);

/// Writes a BGR image atomically, in the format of the path's extension. One that is too long for
/// JPEG is shrunk to fit. Throws std::system_error if it cannot be encoded or written.
void write_picture(const std::filesystem::path& path, const cv::Mat& picture);

}  // namespace goshawk
