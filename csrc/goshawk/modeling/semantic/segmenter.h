#pragma once

#include "goshawk/config/options.h"
#include "goshawk/modeling/model.h"
#include "goshawk/modeling/semantic/bisenet.h"

namespace goshawk {

/// Gives each pixel a class.
class Segmenter final : public Model {
 public:
  Segmenter(BiSeNetV2 network, SemanticOptions options)
      : network_(std::move(network)), options_(std::move(options)) {}

  /// There is dropout only if there are gradients.
  Losses losses(const Batch& batch, Collective& ranks) const override;

  /// The images must have no padding, and there can be no other views.
  Detections detect(const Batch& batch, std::span<const OtherView> others) const override;

  int size_divisibility() const override { return 1; }

 private:
  BiSeNetV2 network_;
  SemanticOptions options_;
};

}  // namespace goshawk
