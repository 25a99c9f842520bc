#include "goshawk/modeling/dense_heads/dense_head.h"

#include <cmath>

namespace goshawk {
namespace {

ConvSpec conv_to(int64_t out, const DenseHeadSpec& spec, double bias = 0) {
  return {.in = spec.channels,
          .out = out,
          .kernel = 3,
          .init = Init::normal(0.01),
          .initial_bias = bias};
}

}  // namespace

DenseHead::DenseHead(const Scope& scope, const DenseHeadSpec& spec, const Norm& norm)
    : classes_(spec.classes),
      class_tower_(scope / "cls_tower", spec.convs, conv_to(spec.channels, spec), norm),
      box_tower_(scope / "bbox_tower", spec.convs, conv_to(spec.channels, spec), norm),
      logits_(scope / "cls_logits", conv_to(spec.anchors_per_cell * classes_, spec,
                                            std::log(spec.prior / (1 - spec.prior)))),
      deltas_(scope / "bbox_pred", conv_to(spec.anchors_per_cell * 4, spec)) {}

AnchorPredictions DenseHead::operator()(const Tensor& level) const {
  return {.logits = by_anchor(logits_(class_tower_(level)), classes_),
          .deltas = by_anchor(deltas_(box_tower_(level)), 4)};
}

}  // namespace goshawk
