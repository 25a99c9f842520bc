#pragma once

#include <opencv2/core/mat.hpp>

#include <span>

#include <functional>
#include "goshawk/annotations/predictions.h"

namespace goshawk {

/// The mask's pixels within `window`, which holds all that are set. Those are 255.
cv::Mat1b bitmap_in(const Rle& mask, cv::Rect window);

/// A copy of the BGR `image` with the masks, boxes, keypoints, regions, class names and scores. A
/// small image is enlarged, so that the names can be read. Earlier objects lie on top.
cv::Mat draw_predictions(const cv::Mat& image, const Predictions& predictions,
                         std::span<const Category> categories);

/// The image, fitted into `room`, with all that but the objects' masks.
cv::Mat draw_small_predictions(const cv::Mat& image, const Predictions& predictions,
                               std::span<const Category> categories, cv::Size room);

/// Likewise with its labelled objects. Crowds and ignored objects are grey.
cv::Mat draw_small_labels(const cv::Mat& image, const Image& record,
                          std::span<const Category> categories, cv::Size room);

/// A square tile of this side, with a caption over the picture that `draw` fits into the rest.
cv::Mat captioned_tile(const std::string& caption, int side,
                       const std::function<cv::Mat(cv::Size room)>& draw);

/// A grey image of 8 or 16 bits, in which each pixel of a region has its category's id.
cv::Mat draw_ids(cv::Size size, std::span<const Region> regions,
                 std::span<const Category> categories);

/// Tiles of one size, in rows.
cv::Mat contact_sheet(std::span<const cv::Mat> tiles);

/// Writes a BGR image atomically, in the format of the path's extension. One that is too long for
/// JPEG is shrunk to fit. Throws std::system_error if it cannot be encoded or written.
void write_picture(const std::filesystem::path& path, const cv::Mat& picture);

}  // namespace goshawk
