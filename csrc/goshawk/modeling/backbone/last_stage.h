#pragma once

#include "goshawk/modeling/backbone/resnet.h"

namespace goshawk {

/// The one feature map of a ResNet's last stage: C4 if it has three, and C5 if it has four.
class LastStage final : public Backbone {
 public:
  LastStage(ResNet body, at::ScalarType precision)
      : body_(std::move(body)), precision_(precision) {}

  Features operator()(const Tensor& images) const override {
    return {body_(images.to(precision_)).back()};
  }
  int64_t channels() const override { return body_.stage_channels().back(); }
  int size_divisibility() const override { return 1; }

 private:
  ResNet body_;
  at::ScalarType precision_;
};

}  // namespace goshawk
