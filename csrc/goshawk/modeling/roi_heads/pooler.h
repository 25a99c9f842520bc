#pragma once

#include "goshawk/config/options.h"
#include "goshawk/modeling/backbone/backbone.h"
#include "goshawk/ops/roi_align.h"

namespace goshawk {

/// Cuts features of one size out of the pyramid for each RoI.
class Pooler {
 public:
  explicit Pooler(const PoolerOptions& options)
      : options_{.scales = options.scales,
                 .resolution = options.resolution,
                 .sampling_ratio = options.sampling_ratio,
                 .conventions = options.conventions} {}

  /// [R, C, resolution, resolution]
  Tensor operator()(const Features& features, const Rois& rois) const {
    return ops::roi_align(features, rois, options_);
  }

 private:
  ops::RoiAlignOptions options_;
};

}  // namespace goshawk
