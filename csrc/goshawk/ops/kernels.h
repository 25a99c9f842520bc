#pragma once

// The CPU's kernels behind the ops' fronts.

#include "goshawk/ops/deformation.h"
#include "goshawk/ops/focal_term.h"
#include "goshawk/ops/geometry.h"

namespace goshawk::ops {

/// The way back through a layer's ending, over rows [pixels, channels]. Null parts are left out.
struct EndingGradient {
  const float* after = nullptr;
  const float* rectified = nullptr;  // the ReLU's result
  float* before = nullptr;           // written only if there is a ReLU
  bool* is_nonzero = nullptr;        // [pixels]
  float* sums = nullptr;             // [channels], added to
  int64_t pixels = 0;
  int64_t channels = 0;
};

void deformed_patches_cpu(const DeformProblem& problem);
void ending_gradient_cpu(const EndingGradient& problem);
double focal_loss_cpu(const FocalProblem& problem);
void nms_cpu(const NmsProblem& problem);
void roi_align_forward_cpu(const RoiAlignProblem& problem);
void roi_align_backward_cpu(const RoiAlignProblem& problem);

}  // namespace goshawk::ops
