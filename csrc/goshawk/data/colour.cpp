// All four changes are affine in a pixel's values, so they become one matrix and one pass.

#include "goshawk/data/colour.h"

#include <cmath>
#include <numbers>
#include <opencv2/core.hpp>

namespace goshawk {

cv::Mat recoloured(const cv::Mat& pixels, const ColourChange& change) {
  if (change == ColourChange()) return pixels;
  const cv::Matx13d luma(0.114, 0.587, 0.299);
  const cv::Matx33d same = cv::Matx33d::eye();
  const cv::Matx33d saturate =
      same * change.saturation + cv::Matx31d::ones() * luma * (1 - change.saturation);
  const double angle = 2 * std::numbers::pi * change.hue;
  const cv::Matx33d turn =
      same * std::cos(angle) + cv::Matx33d::ones() * ((1 - std::cos(angle)) / 3) +
      cv::Matx33d(0, 1, -1, -1, 0, 1, 1, -1, 0) * (std::sin(angle) * std::numbers::inv_sqrt3);
  const double mean_grey = luma.dot(cv::Matx13d(cv::mean(pixels).val));

  cv::Mat affine;
  cv::hconcat(turn * saturate * (change.brightness * change.contrast),
              cv::Matx31d::all(change.brightness * (1 - change.contrast) * mean_grey), affine);
  cv::Mat changed;
  cv::transform(pixels, changed, affine);
  return changed;
}

}  // namespace goshawk
