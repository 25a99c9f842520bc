#include "goshawk/export/postprocessing.h"

#include "goshawk/export/keypoint_peaks.h"
#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/ops/boxes/nms.h"

namespace goshawk {
namespace {

/// [N, K, pixels, cells]: the bilinear weights for reading at `places` [N, K, pixels].
Tensor tent_weights(const Tensor& places, int64_t cells) {
  return (-(places.clamp(0, cells - 1).unsqueeze(-1) - at::arange(cells)).abs() + 1).relu();
}

/// As ops::paste_mask does. `edges` is [N, K, 4].
Tensor paste_in_boxes(const Tensor& masks, const Tensor& edges, const Tensor& images,
                      Conventions conventions) {
  const int64_t side = masks.size(2);
  const int64_t cells = side + 2;
  const auto weights = [&](int64_t axis) {
    const Tensor low = edges.narrow(2, axis, 1);
    const Tensor high = edges.narrow(2, axis + 2, 1);
    const Tensor centres = at::arange(length_of(images, 2 - axis), at::kFloat) + 0.5;
    if (conventions == Conventions::kDetectron2)
      return tent_weights((centres - low) * side / (high - low).clamp_min(1e-6) + 0.5, cells);
    const Tensor half = (high - low) / 2 * (static_cast<double>(cells) / static_cast<double>(side));
    const Tensor start = ((high + low) / 2 - half).to(at::kLong);
    const Tensor length = (((high + low) / 2 + half).to(at::kLong) - start + 1).clamp_min(1);
    return tent_weights((centres - start) * cells / length - 0.5, cells);
  };
  return weights(1).matmul(at::constant_pad_nd(masks, {1, 1, 1, 1})).matmul(weights(0).mT()) > 0.5;
}

/// Takes detections back to the images' own pixels, best first.
class DetectionOutputs {
 public:
  DetectionOutputs(const Detections& found, const Tensor& images, const Batch& batch,
                   const Postprocessing& options)
      : found_(found),
        images_(images),
        options_(options),
        conventions_(options.input.conventions),
        seen_(ops::framework_corners(found.boxes.corners, conventions_)) {
    const Tensor size = at::stack({at::full({}, length_of(images, 2), at::kFloat),
                                   at::full({}, length_of(images, 1), at::kFloat)});
    scale_ = (size / batch.sizes).unsqueeze(1);
    edges_ = seen_ * at::cat({scale_, scale_}, 2);
    Tensor kept = found.boxes.present() & (found.labels <= std::ssize(options.classes));
    if (conventions_ == Conventions::kDetectron2)
      kept = kept & (edges_.slice(2, 2) > edges_.slice(2, 0, 2)).all(2);
    order_ = found.scores.masked_fill(~kept, ops::kAbsent)
                 .argsort(/*stable=*/true, 1, /*descending=*/true);
    counts_ = kept.sum(1);
  }

  GraphOutputs all() const {
    const float beyond = ops::kPixel - far_edge(conventions_);
    const std::vector<std::string> axes = {"N", "K"};
    GraphOutputs outputs{
        .tensors = {{"boxes", sorted(edges_ + at::tensor({0.F, 0.F, beyond, beyond})), axes},
                    {"scores", sorted(found_.scores), axes},
                    {"labels", sorted(found_.labels - 1), axes},
                    {"count", counts_, {"N"}}}};
    if (found_.heat_maps.defined())
      outputs.tensors.push_back({"keypoints", sorted(keypoints()), axes});
    const bool in_boxes = found_.masks.defined();
    if (!in_boxes && !found_.image_masks.defined()) return outputs;
    if (options_.pastes_masks) {
      outputs.tensors.push_back({"masks", pasted_masks(), {"N", "K", "H", "W"}});
      return outputs;
    }
    outputs.tensors.push_back(
        {"masks", sorted(in_boxes ? found_.masks : found_.image_masks.sigmoid()), axes});
    outputs.mask_pasting = in_boxes ? std::string(name_of(conventions_)) : "image";
    return outputs;
  }

 private:
  /// Of `values` [N, K, ...], with zeros past each image's count.
  Tensor sorted(const Tensor& values) const {
    const Tensor firsts = at::arange(length_of(order_, 0)).unsqueeze(1) * length_of(order_, 1);
    const Tensor rows =
        values.flatten(0, 1).index_select(0, (order_ + firsts).flatten()).view_as(values);
    Tensor is_padding = at::arange(length_of(order_, 1)) >= counts_.unsqueeze(1);
    while (is_padding.dim() < rows.dim()) is_padding = is_padding.unsqueeze(-1);
    return rows.masked_fill(is_padding, 0);
  }

  Tensor pasted_masks() const {
    if (found_.masks.defined())
      return paste_in_boxes(sorted(found_.masks), sorted(edges_), images_, conventions_);
    return at::upsample_bilinear2d_symint(sorted(found_.image_masks),
                                          {length_of(images_, 1), length_of(images_, 2)},
                                          /*align_corners=*/false) > 0;
  }

  Tensor keypoints() const {
    const Tensor peaks = keypoint_peaks(found_.heat_maps.flatten(0, 1), seen_.flatten(0, 1),
                                        options_.input.test_long_side)
                             .unflatten_symint(0, {length_of(seen_, 0), -1});
    const double shift = conventions_ == Conventions::kDetectron2 ? 0.5 : 0;
    std::vector<int64_t> counts = {0};
    for (const Category& category : options_.classes) counts.push_back(category.skeleton.size());
    const Tensor own = at::tensor(counts).index_select(
        0, found_.labels.clamp_max(std::ssize(options_.classes)).flatten());
    const Tensor is_lacking = at::arange(peaks.size(2)) >= own.view_as(found_.labels).unsqueeze(2);
    return at::cat({peaks.slice(3, 0, 2) * scale_.unsqueeze(1) - shift, peaks.slice(3, 2)}, 3)
        .masked_fill(is_lacking.unsqueeze(3), 0);
  }

  const Detections& found_;
  const Tensor& images_;
  const Postprocessing& options_;
  Conventions conventions_;
  Tensor seen_;   // [N, K, 4]: the boxes in the network's input
  Tensor scale_;  // [N, 1, 2]
  Tensor edges_;  // the same in the images
  Tensor order_;
  Tensor counts_;
};

/// The maps of a very large image are smaller than it.
GraphOutputs label_map_outputs(const LabelMaps& maps, const Tensor& images,
                               const Postprocessing& options) {
  const auto enlarged = [&](Tensor map) {
    for (const int64_t axis : {1, 2}) {
      const SymInt pixels = length_of(images, axis);
      map = map.index_select(
          axis, ((at::arange(pixels) * 2 + 1) * length_of(map, axis)).floor_divide(pixels * 2));
    }
    return map;
  };
  const Tensor labels =
      (maps.labels - 1).masked_fill(maps.labels > std::ssize(options.classes), -1);
  const std::vector<std::string> axes = {"N", "H", "W"};
  return {.tensors = {{"label_map", enlarged(labels), axes},
                      {"scores", enlarged(maps.probabilities), axes}}};
}

}  // namespace

GraphOutputs postprocess(const ModelOutput& output, const Tensor& images, const Batch& batch,
                         const Postprocessing& options) {
  if (const auto* maps = std::get_if<LabelMaps>(&output))
    return label_map_outputs(*maps, images, options);
  return DetectionOutputs(std::get<Detections>(output), images, batch, options).all();
}

}  // namespace goshawk
