#include "goshawk/data/resize.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace goshawk {
namespace {

constexpr int kFractionBits = 22;
constexpr int32_t kHalf = 1 << (kFractionBits - 1);

/// The input pixels from `first` on that make one output pixel, in fixed point.
struct Window {
  int first;
  std::vector<int32_t> weights;
};

/// A triangle as wide as the larger of the input and output pixels.
std::vector<Window> windows_for(int from, int to) {
  const double scale = static_cast<double>(from) / to;
  const double reach = std::max(scale, 1.0);
  std::vector<Window> windows(to);
  std::vector<double> heights;
  for (int out = 0; out < to; ++out) {
    const double centre = (out + 0.5) * scale;
    const int first = std::max(static_cast<int>(std::floor(centre - reach + 0.5)), 0);
    const int end = std::min(static_cast<int>(std::floor(centre + reach + 0.5)), from);
    heights.clear();
    for (int in = first; in < end; ++in)
      heights.push_back(std::max(1 - std::abs((in - centre + 0.5) * (1 / reach)), 0.0));
    const double total = std::accumulate(heights.begin(), heights.end(), 0.0);
    windows[out].first = first;
    for (const double height : heights) {
      windows[out].weights.push_back(
          static_cast<int32_t>(std::lround(height / total * (1 << kFractionBits))));
    }
  }
  return windows;
}

uint8_t to_level(int32_t sum) {
  return static_cast<uint8_t>(std::min(sum >> kFractionBits, 255));
}

cv::Mat resize_rows(const cv::Mat& image, int width) {
  if (width == image.cols) return image;
  const std::vector<Window> windows = windows_for(image.cols, width);
  cv::Mat resized(image.rows, width, CV_8UC3);
  for (int y = 0; y < image.rows; ++y) {
    auto* out = resized.ptr<uint8_t>(y);
    for (const Window& window : windows) {
      std::array sums = {kHalf, kHalf, kHalf};
      const auto* in = image.ptr<uint8_t>(y, window.first);
      for (const int32_t weight : window.weights) {
        for (int32_t& sum : sums) sum += weight * *in++;
      }
      for (const int32_t sum : sums) *out++ = to_level(sum);
    }
  }
  return resized;
}

cv::Mat resize_columns(const cv::Mat& image, int height) {
  if (height == image.rows) return image;
  cv::Mat resized(height, image.cols, CV_8UC3);
  std::vector<int32_t> sums(3 * static_cast<size_t>(image.cols));
  for (int y = 0; const Window& window : windows_for(image.rows, height)) {
    std::ranges::fill(sums, kHalf);
    for (int row = window.first; const int32_t weight : window.weights) {
      const auto* const in = image.ptr<uint8_t>(row++);
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += weight * in[i];
    }
    std::ranges::transform(sums, resized.ptr<uint8_t>(y++), to_level);
  }
  return resized;
}

}  // namespace

cv::Size resized_size(cv::Size size, int short_side, int long_limit) {
  const double shorter = std::min(size.width, size.height);
  const double longer = std::max(size.width, size.height);
  double target = short_side;
  if (longer / shorter * target > long_limit)
    target = std::nearbyint(long_limit * shorter / longer);
  const int new_short = std::max(static_cast<int>(target), 1);
  const int new_long = target < 1 ? long_limit : static_cast<int>(target * longer / shorter);
  return size.width < size.height ? cv::Size(new_short, new_long) : cv::Size(new_long, new_short);
}

cv::Mat resize_image(const cv::Mat& image, cv::Size size) {
  CV_Assert(image.type() == CV_8UC3);
  return resize_columns(resize_rows(image, size.width), size.height);
}

}  // namespace goshawk
