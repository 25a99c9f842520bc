#pragma once

#include <memory>
#include <optional>

#include "goshawk/modeling/roi_heads/box_head.h"
#include "goshawk/modeling/roi_heads/mask_head.h"
#include "goshawk/modeling/rpn/rpn.h"

namespace goshawk {

/// Faster R-CNN, or Mask R-CNN when it has a mask head.
class Rcnn final : public Model {
 public:
  Rcnn(std::unique_ptr<Backbone> backbone, Rpn rpn, BoxHead box_head,
       std::optional<MaskHead> mask_head);

  Losses losses(const Batch& batch, Collective& ranks) const override;
  Detections detect(const Batch& batch) const override;
  int size_divisibility() const override { return backbone_->size_divisibility(); }
  void release_memory() const override { backbone_->release_memory(); }

 private:
  std::unique_ptr<Backbone> backbone_;
  Rpn rpn_;
  BoxHead box_head_;
  std::optional<MaskHead> mask_head_;
};

}  // namespace goshawk
