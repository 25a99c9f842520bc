#pragma once

#include "goshawk/modeling/layers.h"

namespace goshawk {

/// Turns pooled features [R, C, P, P] into one vector for each RoI, [R, channels()].
class BoxExtractor {
 public:
  virtual ~BoxExtractor() = default;

  virtual Tensor operator()(const Tensor& pooled) const = 0;
  virtual int64_t channels() const = 0;
};

/// Two fully connected layers.
class MlpExtractor final : public BoxExtractor {
 public:
  MlpExtractor(const Scope& scope, int64_t in, const BoxHeadOptions& options, const Norm& norm);

  Tensor operator()(const Tensor& pooled) const override;
  int64_t channels() const override { return second_.channels(); }

 private:
  Linear first_;
  Linear second_;
};

/// Some 3×3 convolutions, then one fully connected layer.
class ConvExtractor final : public BoxExtractor {
 public:
  ConvExtractor(const Scope& scope, int64_t in, const BoxHeadOptions& options, const Norm& norm);

  Tensor operator()(const Tensor& pooled) const override;
  int64_t channels() const override { return last_.channels(); }

 private:
  ConvStack convs_;
  Linear last_;
};

}  // namespace goshawk
