#include "goshawk/engine/image_results.h"

#include "goshawk/ops/paste_mask.h"

namespace goshawk {

std::vector<Result> results_of(const Detections& found, int64_t row, const Sight& sight,
                               std::span<const std::optional<int>> categories) {
  const auto scale_x =
      static_cast<float>(static_cast<double>(sight.window.width) / sight.input.width);
  const auto scale_y =
      static_cast<float>(static_cast<double>(sight.window.height) / sight.input.height);
  const cv::Point2f origin = sight.window.tl();
  const float edge = far_edge(sight.conventions);
  const auto corners = found.boxes.corners.accessor<float, 3>()[row];
  std::vector<Result> results;
  for (int64_t i = 0; i < found.boxes.counts.accessor<int64_t, 1>()[row]; ++i) {
    const auto category = categories[found.labels.accessor<int64_t, 2>()[row][i]];
    const ops::Box box{.x1 = origin.x + corners[i][0] * scale_x,
                       .y1 = origin.y + corners[i][1] * scale_y,
                       .x2 = origin.x + (corners[i][2] + edge) * scale_x,
                       .y2 = origin.y + (corners[i][3] + edge) * scale_y};
    const Rect frame{.x = box.x1,
                     .y = box.y1,
                     .width = box.x2 - box.x1 + (ops::kPixel - edge),
                     .height = box.y2 - box.y1 + (ops::kPixel - edge)};
    const bool is_empty = frame.width <= 0 || frame.height <= 0;
    if (!category || (is_empty && sight.conventions == Conventions::kDetectron2)) continue;
    Result result{
        .category = *category, .score = found.scores.accessor<float, 2>()[row][i], .box = frame};
    if (found.masks.defined()) {
      const Tensor mask = found.masks[row][i].contiguous();
      result.mask = ops::paste_mask(mask.const_data_ptr<float>(), static_cast<int>(mask.size(0)),
                                    box, sight.image.height, sight.image.width, sight.conventions);
    }
    results.push_back(std::move(result));
  }
  return results;
}

}  // namespace goshawk
