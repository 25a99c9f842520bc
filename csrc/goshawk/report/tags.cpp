#include "goshawk/report/tags.h"

#include <opencv2/imgproc.hpp>
#include "goshawk/report/text_raster.h"

namespace goshawk {
namespace {

void blend(cv::Mat& picture, const cv::Mat1b& coverage, cv::Point origin,
           const cv::Scalar& colour) {
  const cv::Rect shown = cv::Rect(origin, coverage.size()) & cv::Rect({}, picture.size());
  if (shown.empty()) return;
  cv::Mat1f weights;
  coverage(shown - origin).convertTo(weights, CV_32F, 1.0 / 255);
  cv::blendLinear(cv::Mat(shown.size(), CV_8UC3, colour), picture(shown), weights, 1 - weights,
                  picture(shown));
}

}  // namespace

void draw_text(cv::Mat& picture, const std::string& text, int size, cv::Point origin,
               const cv::Scalar& colour) {
  blend(picture, rasterize_text(text, size), origin, colour);
}

cv::Rect Tagger::add(const std::string& name, const std::string& detail, cv::Rect box,
                     const cv::Scalar& colour) {
  const int margin = 2 * thickness_;
  for (const std::string& text : {name + detail, name}) {
    const cv::Mat1b coverage = rasterize_text(text, 12 * thickness_);
    const cv::Rect place = free_place({coverage.cols + 2 * margin, coverage.rows}, box);
    if (place.empty()) continue;
    cv::rectangle(*picture_, place, colour, cv::FILLED);
    const bool is_dark = colour.dot({0.114, 0.587, 0.299}) < 100;
    blend(*picture_, coverage, place.tl() + cv::Point(margin, 0),
          cv::Scalar::all(is_dark ? 255 : 0));
    return taken_.emplace_back(place);
  }
  return {};
}

cv::Rect Tagger::free_place(cv::Size size, cv::Rect box) const {
  const auto inside = [](int start, int length, int room) {
    return std::max(std::min(start, room - length), 0);
  };
  std::vector<int> rows = {box.y - size.height, box.y, box.br().y, box.br().y - size.height};
  for (int y = box.y + 1; y < std::min(box.br().y - size.height, picture_->rows);
       y += size.height / 4)
    rows.push_back(y);
  for (const int y : rows) {
    for (const int x : {box.x, box.br().x - size.width}) {
      const cv::Rect place(
          {inside(x, size.width, picture_->cols), inside(y, size.height, picture_->rows)}, size);
      if (std::ranges::all_of(taken_, [&](cv::Rect other) { return (other & place).empty(); }))
        return place;
    }
  }
  return {};
}

}  // namespace goshawk
