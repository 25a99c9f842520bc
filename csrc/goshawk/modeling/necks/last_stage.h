#pragma once

#include "goshawk/modeling/necks/neck.h"

namespace goshawk {

/// The backbone's last feature map alone, as in C4 and C5 models.
class LastStage final : public Neck {
 public:
  LastStage(std::unique_ptr<Backbone> backbone, at::ScalarType precision)
      : backbone_(std::move(backbone)), precision_(precision) {}

  Features operator()(const Tensor& images) const override {
    return {(*backbone_)(images.to(precision_)).back()};
  }
  int64_t channels() const override { return backbone_->channels().back(); }
  int size_divisibility() const override { return backbone_->size_divisibility(); }

 private:
  std::unique_ptr<Backbone> backbone_;
  at::ScalarType precision_;
};

}  // namespace goshawk
