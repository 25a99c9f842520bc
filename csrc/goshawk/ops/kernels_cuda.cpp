// Connects the kernels of cuda_ops/ to LibTorch's devices, streams and memory.

#include "goshawk/ops/kernels.h"

#include <ATen/ATen.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

#include "cuda_ops/launchers.h"

namespace goshawk::ops {

at::Tensor focal_loss_cuda(const FocalProblem& problem, c10::Device device) {
  const c10::cuda::CUDAGuard guard(device);
  const at::Tensor sums =
      at::empty({cuda::focal_loss_sums(problem)}, at::device(device).dtype(at::kFloat));
  C10_CUDA_CHECK(
      cuda::launch_focal_loss(problem, sums.data_ptr<float>(), c10::cuda::getCurrentCUDAStream()));
  return sums.sum();
}

void nms_cuda(const NmsProblem& problem, c10::Device device) {
  const c10::cuda::CUDAGuard guard(device);
  const at::Tensor workspace =
      at::empty({cuda::nms_workspace_bytes(problem)}, at::device(device).dtype(at::kByte));
  C10_CUDA_CHECK(
      cuda::launch_nms(problem, workspace.data_ptr(), c10::cuda::getCurrentCUDAStream()));
}

void roi_align_forward_cuda(const RoiAlignProblem& problem, c10::Device device) {
  const c10::cuda::CUDAGuard guard(device);
  C10_CUDA_CHECK(cuda::launch_roi_align_forward(problem, c10::cuda::getCurrentCUDAStream()));
}

void roi_align_backward_cuda(const RoiAlignProblem& problem, c10::Device device) {
  const c10::cuda::CUDAGuard guard(device);
  C10_CUDA_CHECK(cuda::launch_roi_align_backward(problem, c10::cuda::getCurrentCUDAStream()));
}

}  // namespace goshawk::ops
