#pragma once

#include <memory>

#include "goshawk/modeling/assigner.h"
#include "goshawk/modeling/box_coder.h"
#include "goshawk/modeling/model.h"
#include "goshawk/modeling/roi_heads/box_extractor.h"
#include "goshawk/modeling/roi_heads/pooler.h"

namespace goshawk {

/// Classifies proposals and refines their boxes.
class BoxHead {
 public:
  /// `classes` counts the background.
  BoxHead(const Scope& scope, std::unique_ptr<BoxExtractor> extractor, int64_t classes,
          const BoxHeadOptions& options);

  /// Chooses the RoIs to train on, among the proposals and the objects' own boxes.
  Assignment sample(const Boxes& proposals, const Batch& batch) const;

  /// loss_classifier and loss_box_reg.
  Losses losses(const Features& features, const Assignment& rois, Collective& ranks) const;

  Detections detect(const Features& features, const Boxes& proposals, const Tensor& sizes) const;

 private:
  struct Predictions {
    Tensor logits;  // [N, R, classes]
    Tensor deltas;  // [N, R, classes, 4]
  };

  Predictions predict(const Features& features, const Tensor& boxes) const;

  Pooler pooler_;
  std::unique_ptr<BoxExtractor> extractor_;
  Linear logits_;
  Linear deltas_;
  bool class_agnostic_;
  Assigner assigner_;
  BoxCoder coder_;
  double beta_;
  DetectionFilterOptions filter_;
  Conventions conventions_;
};

}  // namespace goshawk
