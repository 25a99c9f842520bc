#include "goshawk/data/transforms/resize.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "goshawk/data/transforms/resize_kernel.h"

namespace goshawk {
namespace {

/// Takes `length` from `start` on, in an input of `from` pixels, to `to` pixels. The filter is a
/// triangle as wide as the larger of the input and output pixels.
ResizeFilter filter_for(int from, double start, double length, int to, bool reversed) {
  const double scale = length / to;
  const double reach = std::max(scale, 1.0);
  const auto centre_of = [&](int out) { return start + (out + 0.5) * scale; };
  const auto inputs_of = [&](int out) {
    return std::pair(std::max(static_cast<int>(std::floor(centre_of(out) - reach + 0.5)), 0),
                     std::min(static_cast<int>(std::floor(centre_of(out) + reach + 0.5)), from));
  };
  ResizeFilter filter{.firsts = std::vector<int>(to)};
  for (int out = 0; out < to; ++out) {
    const auto [first, end] = inputs_of(out);
    filter.taps = std::max(filter.taps, end - first);
  }
  filter.weights.resize(filter.firsts.size() * filter.taps);
  std::vector<double> heights;
  for (int out = 0; out < to; ++out) {
    const auto [first, end] = inputs_of(out);
    heights.clear();
    for (int in = first; in < end; ++in)
      heights.push_back(std::max(1 - std::abs((in - centre_of(out) + 0.5) * (1 / reach)), 0.0));
    const double total = std::accumulate(heights.begin(), heights.end(), 0.0);
    const size_t place = reversed ? to - 1 - out : out;
    filter.firsts[place] = std::min(first, from - filter.taps);
    int32_t* weight = &filter.weights[place * filter.taps + first - filter.firsts[place]];
    for (const double height : heights) {
      *weight++ =
          static_cast<int32_t>(std::lround(height / total * (1 << ResizeFilter::kFractionBits)));
    }
  }
  return filter;
}

}  // namespace

cv::Size resized_size(cv::Size size, int short_side, int long_limit, Conventions conventions) {
  const double shorter = std::min(size.width, size.height);
  const double longer = std::max(size.width, size.height);
  if (conventions != Conventions::kMaskRcnnBenchmark) {
    const double scale = std::min(short_side / shorter, long_limit / longer);
    const double rounding = conventions == Conventions::kDetectron2 ? 0.5 : 0;
    return {std::max(static_cast<int>(size.width * scale + rounding), 1),
            std::max(static_cast<int>(size.height * scale + rounding), 1)};
  }
  double target = short_side;
  if (longer / shorter * target > long_limit)
    target = std::nearbyint(long_limit * shorter / longer);
  const int new_short = std::max(static_cast<int>(target), 1);
  const int new_long = target < 1 ? long_limit : static_cast<int>(target * longer / shorter);
  return size.width < size.height ? cv::Size(new_short, new_long) : cv::Size(new_long, new_short);
}

cv::Size resized_size_of_transformers(cv::Size size, int short_side, int long_limit) {
  const double shorter = std::min(size.width, size.height);
  const double longer = std::max(size.width, size.height);
  // The long side follows from the short one before that is rounded.
  const double exact =
      longer / shorter * short_side > long_limit ? long_limit * shorter / longer : short_side;
  const int new_short = std::max(static_cast<int>(std::nearbyint(exact)), 1);
  if (new_short == shorter && exact >= 1) return size;
  const int new_long = std::max(static_cast<int>(exact * longer / shorter), 1);
  return size.width < size.height ? cv::Size(new_short, new_long) : cv::Size(new_long, new_short);
}

cv::Mat resize_image(const cv::Mat& image, cv::Size size, bool mirrored) {
  return resize_window(image, cv::Rect(0, 0, image.cols, image.rows), size, mirrored);
}

cv::Mat resize_window(const cv::Mat& image, const cv::Rect2d& window, cv::Size size,
                      bool mirrored) {
  CV_Assert(image.type() == CV_8UC3);
  if (window == cv::Rect2d({}, size) && image.size() == size && !mirrored) return image;
  return apply_filters(image, filter_for(image.cols, window.x, window.width, size.width, mirrored),
                       filter_for(image.rows, window.y, window.height, size.height, false));
}

}  // namespace goshawk
