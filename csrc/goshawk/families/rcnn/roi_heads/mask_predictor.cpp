#include "goshawk/families/rcnn/roi_heads/mask_predictor.h"

#include "goshawk/modeling/layers/precision.h"
#include "goshawk/ops/conv/convolution.h"
#include "goshawk/structures/recording.h"

namespace goshawk {

MaskPredictor::MaskPredictor(const Scope& scope, int64_t in, int64_t upsampled, int64_t classes,
                             Init logits) {
  if (upsampled > 0) {
    const Scope layer = scope / "conv5_mask";
    upsample_weight_ = layer.weight({in, upsampled, 2, 2}, Init::normal_fan_out());
    upsample_bias_ = layer.bias(upsampled);
  }
  const Scope layer = (scope / "mask_fcn_logits").by_class({});
  weight_ = layer.weight({classes, upsampled > 0 ? upsampled : in, 1, 1}, logits);
  bias_ = layer.bias(classes);
}

Tensor MaskPredictor::operator()(const Tensor& features, const Tensor& labels) const {
  const SymInt rois = length_of(features, 0);
  const int64_t side = features.size(2);
  const int64_t zoom = upsample_weight_.defined() ? 2 : 1;
  Tensor pixels = features.permute({0, 2, 3, 1}).flatten(0, 2);
  if (upsample_weight_.defined()) {
    // The kernels do not overlap, so each cell becomes its four pixels by one GEMM. They
    // are put in their places only after the channels are gone.
    pixels = ops::linear(pixels,
                         {.weight = upsample_weight_.permute({2, 3, 1, 0}).flatten(0, 2),
                          .bias = upsample_bias_.repeat(4)},
                         {.relu = true});
  }
  const Tensor logits = at::baddbmm(
      in_precision_of(features, bias_.index_select(0, labels)).view_symint({rois, 1, 1}),
      pixels.reshape_symint({rois, side * side * zoom * zoom, weight_.size(1)}),
      in_precision_of(features, weight_.index_select(0, labels)).flatten(2));
  return widened(logits)
      .view_symint({rois, side, side, zoom, zoom})
      .transpose(2, 3)
      .reshape_symint({rois, side * zoom, side * zoom});
}

}  // namespace goshawk
