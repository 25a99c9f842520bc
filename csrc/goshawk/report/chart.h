#pragma once

#include <opencv2/core/types.hpp>
#include <optional>
#include <vector>

#include "goshawk/report/html.h"

namespace goshawk {

struct Chart {
  struct Line {
    std::string name;
    std::vector<cv::Point2d> points;
    std::optional<cv::Point2d> marked;
  };

  std::string title;
  std::string x_name;
  std::vector<Line> lines;
  /// Both axes run from 0 to 1. Otherwise they run from 0 to what the points need.
  bool unit_square = false;
  /// A few high points, such as the first losses, may leave the top.
  bool crops_peaks = false;
};

/// A figure element with the chart in SVG, and a legend if there are several lines.
Html draw_chart(const Chart& chart);

}  // namespace goshawk
