#pragma once

// The kernels behind the ops' fronts. Those for CUDA exist only in a CUDA build.

#include <c10/core/Device.h>

#include "goshawk/ops/geometry.h"

namespace goshawk::ops {

void nms_cpu(const NmsProblem& problem);
void roi_align_forward_cpu(const RoiAlignProblem& problem);
void roi_align_backward_cpu(const RoiAlignProblem& problem);

void nms_cuda(const NmsProblem& problem, c10::Device device);
void roi_align_forward_cuda(const RoiAlignProblem& problem, c10::Device device);
void roi_align_backward_cuda(const RoiAlignProblem& problem, c10::Device device);

#ifdef GOSHAWK_WITH_CUDA
constexpr bool kWithCuda = true;
#else
constexpr bool kWithCuda = false;
#endif

inline bool has_kernels(c10::Device device) {
  return device.is_cpu() || (kWithCuda && device.is_cuda());
}

}  // namespace goshawk::ops
