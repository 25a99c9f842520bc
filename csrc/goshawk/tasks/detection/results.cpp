#include "goshawk/tasks/detection/results.h"

#include <opencv2/imgproc.hpp>

#include <ranges>
#include "goshawk/ops/roi/paste_mask.h"

namespace goshawk {
namespace {

/// The softmax of `logits`, summed over the cells near the best.
double confidence_of(const cv::Mat1f& logits) {
  constexpr int kReach = 2;
  double most = 0;
  cv::Point best;
  cv::minMaxLoc(logits, nullptr, &most, nullptr, &best);
  cv::Mat1f weights;
  cv::exp(logits - most, weights);
  const cv::Rect near(best.x - kReach, best.y - kReach, 2 * kReach + 1, 2 * kReach + 1);
  return cv::sum(weights(near & cv::Rect({}, logits.size())))[0] / cv::sum(weights)[0];
}

/// The middle of the best pixel of a heat map that is laid over `box`.
Keypoint peak_of(const Tensor& heat_map, const cv::Rect2d& box) {
  const Tensor finite = heat_map.nan_to_num(0, 0, 0).contiguous();
  const auto side = static_cast<int>(finite.size(0));
  const cv::Mat1f logits(side, side, finite.data_ptr<float>());
  const cv::Size2d size(std::max(box.width, 1.0), std::max(box.height, 1.0));
  cv::Mat1f pixels;
  cv::resize(logits, pixels, {cvCeil(size.width), cvCeil(size.height)}, 0, 0, cv::INTER_CUBIC);
  cv::Point best;
  cv::minMaxLoc(pixels, nullptr, nullptr, nullptr, &best);
  return {.x = box.x + (best.x + 0.5) * size.width / pixels.cols,
          .y = box.y + (best.y + 0.5) * size.height / pixels.rows,
          .confidence = confidence_of(logits)};
}

}  // namespace

std::vector<Result> results_of(const Detections& found, int64_t row, const ImageMetadata& metadata,
                               const OutputCategories& output) {
  const auto scale_x =
      static_cast<float>(static_cast<double>(metadata.window.width) / metadata.input.width);
  const auto scale_y =
      static_cast<float>(static_cast<double>(metadata.window.height) / metadata.input.height);
  const cv::Point2f origin = metadata.window.tl();
  const float edge = far_edge(metadata.conventions);
  const auto corners = found.boxes.corners.accessor<float, 3>()[row];
  std::vector<Result> results;
  for (int64_t i = 0; i < found.boxes.counts.accessor<int64_t, 1>()[row]; ++i) {
    const auto category = output.by_label[found.labels.accessor<int64_t, 2>()[row][i]];
    const ops::Box box{.x1 = origin.x + corners[i][0] * scale_x,
                       .y1 = origin.y + corners[i][1] * scale_y,
                       .x2 = origin.x + (corners[i][2] + edge) * scale_x,
                       .y2 = origin.y + (corners[i][3] + edge) * scale_y};
    const Rect frame{.x = box.x1,
                     .y = box.y1,
                     .width = box.x2 - box.x1 + (ops::kPixel - edge),
                     .height = box.y2 - box.y1 + (ops::kPixel - edge)};
    const bool is_empty = frame.width <= 0 || frame.height <= 0;
    if (!category || (is_empty && metadata.conventions == Conventions::kDetectron2)) continue;
    Result result{
        .category = *category, .score = found.scores.accessor<float, 2>()[row][i], .box = frame};
    if (found.masks.defined()) {
      const Tensor mask = found.masks[row][i].contiguous();
      result.mask =
          ops::paste_mask(mask.const_data_ptr<float>(), static_cast<int>(mask.size(0)), box,
                          metadata.image.height, metadata.image.width, metadata.conventions);
    }
    if (found.image_masks.defined()) {
      const Tensor logits = found.image_masks[row][i].contiguous();
      const cv::Point2f end = metadata.window.br();
      result.mask =
          ops::paste_image_mask(logits.const_data_ptr<float>(), static_cast<int>(logits.size(0)),
                                {.x1 = origin.x, .y1 = origin.y, .x2 = end.x, .y2 = end.y},
                                metadata.image.height, metadata.image.width);
    }
    if (found.heat_maps.defined()) {
      const cv::Rect2d seen(corners[i][0], corners[i][1], corners[i][2] + edge - corners[i][0],
                            corners[i][3] + edge - corners[i][1]);
      const int64_t keypoints =
          std::min<int64_t>(output.categories[*category].skeleton.size(), found.heat_maps.size(2));
      const double shift = metadata.conventions == Conventions::kDetectron2 ? 0.5 : 0;
      for (int64_t k = 0; k < keypoints; ++k) {
        Keypoint& point = result.keypoints.emplace_back(peak_of(found.heat_maps[row][i][k], seen));
        point.x = origin.x + point.x * scale_x - shift;
        point.y = origin.y + point.y * scale_y - shift;
      }
    }
    results.push_back(std::move(result));
  }
  return results;
}

}  // namespace goshawk
