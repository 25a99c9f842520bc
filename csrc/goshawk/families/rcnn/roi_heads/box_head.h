#pragma once

#include <memory>

#include "goshawk/families/rcnn/roi_heads/sampled_rois.h"
#include "goshawk/modeling/box_coder.h"
#include "goshawk/modeling/detection_filter.h"
#include "goshawk/modeling/layers/layers.h"
#include "goshawk/modeling/model.h"

namespace goshawk {

/// Classifies proposals and refines their boxes.
class BoxHead {
 public:
  /// `classes` counts the background.
  BoxHead(const Scope& scope, std::shared_ptr<const RoiExtractor> extractor, int64_t classes,
          const BoxHeadOptions& options);

  /// Chooses the RoIs to train on, among the proposals, the objects' own boxes and jittered copies.
  SampledRois sample(const Features& features, const Boxes& proposals, const Batch& batch) const;

  /// loss_classifier and loss_box_reg.
  Losses losses(const SampledRois& sampled_rois, Collective& ranks) const;

  /// Each proposal's box and score for each class, with a row for each class.
  Candidates candidates(const Features& features, const Boxes& proposals,
                        const Tensor& sizes) const;

  const DetectionFilterOptions& filter() const { return filter_; }
  Conventions conventions() const { return conventions_; }

 private:
  struct Predictions {
    Tensor logits;  // [N, R, classes]
    Tensor deltas;  // [N, R, classes, 4]
  };

  /// [N·S, ...]. If batch norm trains, it must see no padding, which costs a read from the device.
  Tensor features_of(const Features& features, const Assignment& sampled) const;

  Predictions predict(const Tensor& extracted, const SymInt& images) const;

  std::shared_ptr<const RoiExtractor> extractor_;
  Linear logits_;
  Linear deltas_;
  bool class_agnostic_;
  bool trains_norm_;
  int jittered_boxes_;
  bool iou_targets_;
  Assigner assigner_;
  BoxCoder coder_;
  BoxLossOptions box_loss_;
  DetectionFilterOptions filter_;
  Conventions conventions_;
};

}  // namespace goshawk
