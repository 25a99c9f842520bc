#pragma once

// The CPU's kernels behind the ops' fronts.

#include "goshawk/ops/focal_term.h"
#include "goshawk/ops/geometry.h"

namespace goshawk::ops {

double focal_loss_cpu(const FocalProblem& problem);
void nms_cpu(const NmsProblem& problem);
void roi_align_forward_cpu(const RoiAlignProblem& problem);
void roi_align_backward_cpu(const RoiAlignProblem& problem);

}  // namespace goshawk::ops
