#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <vector>

namespace goshawk {

/// Writes a line of text with its upper left corner at `origin`, as far as it is in the picture.
void draw_text(cv::Mat& picture, const std::string& text, int size, cv::Point origin,
               const cv::Scalar& colour);

/// Draws the names of objects so that none covers another. The first get the best places.
class Tagger {
 public:
  /// Keeps a pointer to `picture`. `thickness` is that of its lines.
  Tagger(cv::Mat& picture, int thickness) : picture_(&picture), thickness_(thickness) {}

  /// On an edge or a corner of `box`. Without room, the `detail` is left out, and then all of it.
  /// Returns where it is, or an empty rectangle.
  cv::Rect add(const std::string& name, const std::string& detail, cv::Rect box,
               const cv::Scalar& colour);

 private:
  cv::Rect free_place(cv::Size size, cv::Rect box) const;

  cv::Mat* picture_;
  int thickness_;
  std::vector<cv::Rect> taken_;
};

}  // namespace goshawk
