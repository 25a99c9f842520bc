#pragma once

#include <memory>

#include "goshawk/modeling/anchor_generator.h"
#include "goshawk/modeling/backbone/backbone.h"
#include "goshawk/modeling/box_coder.h"
#include "goshawk/modeling/dense_heads/dense_head.h"
#include "goshawk/modeling/losses/dense_loss.h"

namespace goshawk {

/// RetinaNet or FreeAnchor, which differ only in their loss.
class DenseDetector final : public Model {
 public:
  DenseDetector(std::unique_ptr<Backbone> backbone, AnchorGenerator anchors, DenseHead head,
                BoxCoder coder, std::unique_ptr<DenseLoss> loss,
                const DenseSelectionOptions& selection);

  Losses losses(const Batch& batch, Collective& ranks) const override;
  Detections detect(const Batch& batch, std::span<const OtherView> others) const override;
  int size_divisibility() const override { return backbone_->size_divisibility(); }
  void release_memory() const override { backbone_->release_memory(); }

 private:
  std::unique_ptr<Backbone> backbone_;
  AnchorGenerator anchors_;
  DenseHead head_;
  BoxCoder coder_;
  std::unique_ptr<DenseLoss> loss_;
  DenseSelectionOptions selection_;
};

}  // namespace goshawk
