// After the channels are summed, both layers only move values about, along each axis in turn. So
// they are three GEMMs, which are quick on a CPU and repeat exactly on a GPU.

#include "goshawk/families/rcnn/roi_heads/keypoint_predictor.h"

#include "goshawk/modeling/layers/precision.h"
#include "goshawk/ops/conv/convolution.h"
#include "goshawk/structures/recording.h"

namespace goshawk {
namespace {

constexpr int64_t kKernel = 4;

Tensor spread_along_axis(int64_t side) {
  const Tensor places = (2 * at::arange(side).unsqueeze(1) + at::arange(kKernel) - 1).view({-1, 1});
  const Tensor doubled = (places == at::arange(2 * side)).to(at::kFloat);
  return at::upsample_linear1d(doubled.unsqueeze(0), 4 * side, /*align_corners=*/false)
      .squeeze(0)
      .t()
      .contiguous();
}

}  // namespace

KeypointPredictor::KeypointPredictor(const Scope& scope, int64_t in, int64_t count, int64_t side)
    : weight_((scope / "kps_score_lowres")
                  .weight({in, count, kKernel, kKernel}, Init::normal_fan_out())),
      bias_((scope / "kps_score_lowres").bias(count)),
      spread_(spread_along_axis(side).to(weight_.device())) {}

Tensor KeypointPredictor::operator()(const Tensor& features) const {
  const int64_t side = features.size(2);
  const Tensor taps =
      widened(ops::linear(features.permute({0, 2, 3, 1}),
                          {.weight = weight_.permute({1, 2, 3, 0}).flatten(0, 2)}))
          .unflatten(3, {-1, kKernel, kKernel})
          .permute({0, 3, 1, 4, 2, 5})
          .reshape_symint({length_of(features, 0), -1, side * kKernel, side * kKernel});
  return spread_.matmul(taps.matmul(spread_.t())) + bias_.view({-1, 1, 1});
}

}  // namespace goshawk
