#include "goshawk/modeling/roi_heads/mask_head.h"

#include "goshawk/modeling/losses/normalizer.h"
#include "goshawk/ops/boxes.h"
#include "goshawk/ops/mask_targets.h"

namespace goshawk {
namespace {

constexpr int64_t kRoisAtOnce = 512;  // bounds the memory when detections have no limit

std::vector<Conv> make_convs(const Scope& scope, int64_t channels, const MaskHeadOptions& options,
                             const Norm& norm) {
  std::vector<Conv> convs;
  for (const int width : options.conv_widths) {
    const ConvSpec spec{.in = convs.empty() ? channels : convs.back().channels(),
                        .out = width,
                        .kernel = 3,
                        .geometry = {.dilation = options.dilation},
                        .init = Init::normal_fan_out()};
    convs.emplace_back(scope / ("mask_fcn" + std::to_string(convs.size() + 1)), spec, norm);
  }
  return convs;
}

}  // namespace

MaskHead::MaskHead(const Scope& scope, int64_t channels, int64_t classes,
                   const MaskHeadOptions& options, const Norm& norm)
    : pooler_(options.pooler),
      convs_(make_convs(scope / "feature_extractor", channels, options, norm)),
      predictor_(scope / "predictor", convs_.back().channels(), classes,
                 /*upsample=*/options.resolution != options.pooler.resolution),
      side_(options.resolution),
      conventions_(options.conventions) {}

Tensor MaskHead::logits(const Features& features, const Rois& rois, const Tensor& labels) const {
  Tensor hidden = pooler_(features, rois);
  for (const Conv& conv : convs_) hidden = conv(hidden, {.relu = true});
  return predictor_(hidden, labels);
}

Loss MaskHead::loss(const Features& features, const Assignment& rois, const Objects& truth,
                    Collective& ranks) const {
  const auto [chosen, rounded_up, targets] = ops::mask_targets(
      ops::framework_corners(rois.boxes, conventions_),
      rois.objects.masked_fill(~rois.sample.positive, ops::kBackground), truth, side_);
  const Tensor pixels = normalizer(at::ones_like(chosen), ranks) * side_ * side_;
  if (chosen.numel() == 0) return {.name = "loss_mask", .value = at::zeros_like(pixels)};
  const Tensor predicted = logits(features, Rois::all_of(rois.boxes).select(rounded_up),
                                  rois.labels.flatten().index_select(0, rounded_up))
                               .narrow(0, 0, chosen.size(0));
  return {.name = "loss_mask",
          .value =
              at::binary_cross_entropy_with_logits(predicted, targets, {}, {}, at::Reduction::Sum) /
              pixels};
}

Tensor MaskHead::predict(const Features& features, const Detections& detections) const {
  const Rois rois = Rois::all_of(detections.boxes.corners);
  const Tensor labels = detections.labels.flatten();
  const Tensor present = detections.boxes.present().flatten().nonzero().squeeze(1);
  const Tensor masks = at::zeros({labels.size(0), side_, side_}, rois.corners.options());
  for (int64_t first = 0; first < present.size(0); first += kRoisAtOnce) {
    const Tensor some = present.slice(0, first, first + kRoisAtOnce);
    masks.index_copy_(0, some,
                      logits(features, rois.select(some), labels.index_select(0, some)).sigmoid());
  }
  return masks.unflatten(0, detections.labels.sizes());
}

}  // namespace goshawk
