#pragma once

#include "goshawk/modeling/assigner.h"
#include "goshawk/modeling/layers.h"
#include "goshawk/modeling/model.h"
#include "goshawk/modeling/roi_heads/mask_predictor.h"
#include "goshawk/modeling/roi_heads/pooler.h"

namespace goshawk {

/// Predicts a mask inside each box. It never runs on padding.
class MaskHead {
 public:
  /// `classes` counts the background.
  MaskHead(const Scope& scope, int64_t channels, int64_t classes, const MaskHeadOptions& options,
           const Norm& norm);

  /// loss_mask, over the positives of `rois` whose object has a mask. Reads them back to the host.
  Loss loss(const Features& features, const Assignment& rois, const Objects& truth,
            Collective& ranks) const;

  /// [N, D, M, M]: the probabilities for each detection's own class.
  Tensor predict(const Features& features, const Detections& detections) const;

 private:
  Tensor logits(const Features& features, const Rois& rois, const Tensor& labels) const;

  Pooler pooler_;
  std::vector<Conv> convs_;
  MaskPredictor predictor_;
  int side_;
  Conventions conventions_;
};

}  // namespace goshawk
