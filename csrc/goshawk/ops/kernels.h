#pragma once

// The kernels behind the ops' fronts. Those for CUDA exist only in a CUDA build.

#include <ATen/core/Tensor.h>

#include "goshawk/ops/focal_term.h"
#include "goshawk/ops/geometry.h"

namespace goshawk::ops {

double focal_loss_cpu(const FocalProblem& problem);
void nms_cpu(const NmsProblem& problem);
void roi_align_forward_cpu(const RoiAlignProblem& problem);
void roi_align_backward_cpu(const RoiAlignProblem& problem);

at::Tensor focal_loss_cuda(const FocalProblem& problem, c10::Device device);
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
