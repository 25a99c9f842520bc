#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/ops/roi/roi_align.h"
#include "goshawk/structures/recording.h"

namespace goshawk::ops {

Tensor roi_align_in_onnx(at::TensorList levels, const Rois& rois, const RoiAlignOptions& options) {
  Recorder& recorder = *Recorder::active();
  const auto pool = [&](size_t level, const Rois& own) {
    const int64_t side = options.resolution;
    return recorder.add_node(
        "RoiAlign",
        {levels[level], framework_corners(own.corners, options.conventions), own.images},
        {{"output_height", side},
         {"output_width", side},
         {"sampling_ratio", int64_t{options.sampling_ratio}},
         {"spatial_scale", static_cast<float>(options.scales[level])},
         {"coordinate_transformation_mode",
          options.aligned() ? "half_pixel" : "output_half_pixel"}},
        at::zeros({own.images.size(0), levels[level].size(1), side, side}));
  };
  if (options.scales.size() == 1) return pool(0, rois);
  const Tensor level_of = fpn_levels(rois.corners, options.scales);
  if (recorder.is_static()) {  // every level pools every RoI
    Tensor pooled = pool(0, rois);
    for (int64_t level = 1; level < std::ssize(options.scales); ++level)
      pooled = at::where((level_of == level).view({-1, 1, 1, 1}), pool(level, rois), pooled);
    return pooled;
  }
  std::vector<Tensor> chosen;
  std::vector<Tensor> pooled;
  for (int64_t level = 0; level < std::ssize(options.scales); ++level) {
    chosen.push_back((level_of == level).nonzero().squeeze(1));
    pooled.push_back(pool(level, rois.select(chosen.back())));
  }
  const Tensor places = at::arange(length_of(level_of, 0));
  return at::cat(pooled).index_select(0, places.scatter(0, at::cat(chosen), places));
}

}  // namespace goshawk::ops
