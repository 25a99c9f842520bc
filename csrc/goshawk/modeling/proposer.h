#pragma once

#include <memory>

#include "goshawk/modeling/rpn/rpn.h"

namespace goshawk {

/// An RPN alone. Its detections are its proposals, all with the label 1.
class Proposer final : public Model {
 public:
  Proposer(std::unique_ptr<Backbone> backbone, Rpn rpn)
      : backbone_(std::move(backbone)), rpn_(std::move(rpn)) {}

  Losses losses(const Batch& batch, Collective& ranks) const override;

  /// There can be no other views.
  Detections detect(const Batch& batch, std::span<const OtherView> others) const override;

  int size_divisibility() const override { return backbone_->size_divisibility(); }
  void release_memory() const override { backbone_->release_memory(); }

 private:
  std::unique_ptr<Backbone> backbone_;
  Rpn rpn_;
};

}  // namespace goshawk
