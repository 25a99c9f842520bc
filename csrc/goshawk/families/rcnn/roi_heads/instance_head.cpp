#include "goshawk/families/rcnn/roi_heads/instance_head.h"

namespace goshawk {

Tensor for_each_detection(const Detections& detections, std::vector<int64_t> shape,
                          const std::function<Tensor(const Rois&, const Tensor&)>& describe) {
  constexpr int64_t kAtOnce = 512;  // bounds the memory when detections have no limit
  const Rois rois = Rois::all_of(detections.boxes.corners);
  const Tensor labels = detections.labels.flatten();
  if (is_recording())
    return describe(rois, labels).unflatten_symint(0, {length_of(detections.labels, 0), -1});
  const Tensor present = detections.boxes.present().flatten().nonzero().squeeze(1);
  shape.insert(shape.begin(), labels.size(0));
  const Tensor results = at::zeros(shape, rois.corners.options());
  for (int64_t first = 0; first < present.size(0); first += kAtOnce) {
    const Tensor some = present.slice(0, first, first + kAtOnce);
    results.index_copy_(0, some, describe(rois.select(some), labels.index_select(0, some)));
  }
  return results.unflatten(0, detections.labels.sizes());
}

}  // namespace goshawk
