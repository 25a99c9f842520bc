#pragma once

#include "goshawk/modeling/backbone/resnet.h"

namespace goshawk {

/// A feature pyramid on a ResNet: P2 to P5, and P6 as every other row and column of P5.
class Fpn final : public Backbone {
 public:
  Fpn(const Scope& scope, ResNet body, const FpnOptions& options, const Norm& norm);

  Features operator()(const Tensor& images) const override;
  int64_t channels() const override { return outputs_.front().channels(); }
  int size_divisibility() const override { return 32; }

 private:
  Tensor activated(const Tensor& features) const { return relu_ ? features.relu_() : features; }

  ResNet body_;
  std::vector<Conv> laterals_;
  std::vector<Conv> outputs_;
  bool relu_;
};

}  // namespace goshawk
