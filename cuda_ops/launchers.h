#pragma once

#include <cuda_runtime_api.h>

#include "goshawk/ops/focal_term.h"
#include "goshawk/ops/geometry.h"

// Each launcher queues its kernels on `stream` of the current device and returns the launch's
// status. None waits for the device, and an empty problem launches nothing.

namespace goshawk::ops::cuda {

/// The loss is the total of `sums`, which must have room for this many.
int64_t focal_loss_sums(const FocalProblem& problem);
cudaError_t launch_focal_loss(const FocalProblem& problem, float* sums, cudaStream_t stream);

int64_t nms_workspace_bytes(const NmsProblem& problem);
cudaError_t launch_nms(const NmsProblem& problem, void* workspace, cudaStream_t stream);

cudaError_t launch_roi_align_forward(const RoiAlignProblem& problem, cudaStream_t stream);
cudaError_t launch_roi_align_backward(const RoiAlignProblem& problem, cudaStream_t stream);

}  // namespace goshawk::ops::cuda
