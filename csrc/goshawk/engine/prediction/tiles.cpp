#include "goshawk/engine/prediction/tiles.h"

#include <algorithm>
#include <cmath>

namespace goshawk {
namespace {

/// Evenly spread, from 0 to the last that fits.
std::vector<int> starts_along(int length, const TileOptions& options) {
  // The overlap may have been a float, whose rounding must not add a row of tiles.
  constexpr double kRounding = 1e-6;
  const int64_t room = std::max(length - options.side, 0);
  const double stride = options.side * (1 - options.overlap + kRounding);
  const auto steps = static_cast<int>(std::ceil(static_cast<double>(room) / stride));
  std::vector<int> starts = {0};
  for (int step = 1; step <= steps; ++step) starts.push_back(static_cast<int>(room * step / steps));
  return starts;
}

struct TileResult {
  Result result;
  Rect box;
  size_t window = 0;
  bool is_cut = false;
};

/// Whether it reaches a border of the window that is not the image's.
bool is_cut(const Rect& box, cv::Rect window, cv::Rect image) {
  const double margin = 0.01 * std::max(window.width, window.height);
  return (window.x > 0 && box.x < window.x + margin) ||
         (window.y > 0 && box.y < window.y + margin) ||
         (window.br().x < image.width && box.x + box.width > window.br().x - margin) ||
         (window.br().y < image.height && box.y + box.height > window.br().y - margin);
}

bool repeats(const TileResult& later, const TileResult& kept) {
  if (later.result.category != kept.result.category) return false;
  if (!later.is_cut) return later.box.iou(kept.box) > 0.5;
  // A doubtful whole must not hide a sure part.
  return later.box.overlap(kept.box) > 0.5 * later.box.area() &&
         2 * kept.result.score >= later.result.score;
}

/// For each window, the others whose boxes may overlap its own. Within one, the model's own NMS
/// has spoken.
std::vector<std::vector<size_t>> neighbours_of(std::span<const std::vector<Result>> found) {
  std::vector<cv::Rect2d> hulls(found.size());
  std::vector<std::vector<size_t>> neighbours(found.size());
  for (size_t window = 0; window < found.size(); ++window) {
    for (const Result& result : found[window]) {
      const auto [x, y, width, height] = result.box.value_or(Rect());
      hulls[window] |= cv::Rect2d(x, y, width, height);
    }
    for (size_t earlier = 0; earlier < window; ++earlier) {
      if ((hulls[earlier] & hulls[window]).empty()) continue;
      neighbours[earlier].push_back(window);
      neighbours[window].push_back(earlier);
    }
  }
  return neighbours;
}

}  // namespace

std::vector<cv::Rect> windows_of(cv::Size image, const TileOptions& options) {
  const cv::Rect whole({}, image);
  std::vector<cv::Rect> windows = {whole};
  if (options.side == 0 || std::max(image.width, image.height) <= options.side) return windows;
  for (const int y : starts_along(image.height, options)) {
    for (const int x : starts_along(image.width, options))
      windows.push_back(cv::Rect(x, y, options.side, options.side) & whole);
  }
  return windows;
}

std::vector<Result> merge_windows(std::vector<std::vector<Result>> found,
                                  std::span<const cv::Rect> windows) {
  const std::vector<std::vector<size_t>> neighbours = neighbours_of(found);
  std::vector<TileResult> all;
  for (size_t window = 0; window < windows.size(); ++window) {
    for (Result& result : found[window]) {
      const Rect box = result.box.value_or(Rect());
      all.push_back({.result = std::move(result),
                     .box = box,
                     .window = window,
                     .is_cut = is_cut(box, windows[window], windows.front())});
    }
  }
  std::ranges::stable_sort(
      all, {}, [](const TileResult& one) { return std::pair(one.is_cut, -one.result.score); });
  std::vector<std::vector<const TileResult*>> kept(windows.size());
  std::vector<TileResult*> survivors;
  for (TileResult& one : all) {
    const auto has_it = [&](size_t window) {
      return std::ranges::any_of(kept[window],
                                 [&](const TileResult* other) { return repeats(one, *other); });
    };
    if (std::ranges::any_of(neighbours[one.window], has_it)) continue;
    kept[one.window].push_back(&one);
    survivors.push_back(&one);
  }
  std::ranges::stable_sort(survivors, {}, [](const TileResult* one) {
    return std::pair(-one->result.score, one->result.category);
  });
  std::vector<Result> results;
  results.reserve(survivors.size());
  for (TileResult* one : survivors) results.push_back(std::move(one->result));
  return results;
}

}  // namespace goshawk
