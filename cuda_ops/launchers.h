#pragma once

#include <cuda_runtime_api.h>

#include "goshawk/ops/problems.h"

// Each launcher queues its kernels on `stream` of the current device and returns the launch's
// status. None waits for the device, no kernel asserts, and an empty problem launches nothing.

namespace goshawk::ops::cuda {

cudaError_t launch(const BoxProbabilityProblem& problem, cudaStream_t stream);
cudaError_t launch(const DecodeProblem& problem, cudaStream_t stream);
cudaError_t launch(const DeformProblem& problem, cudaStream_t stream);
cudaError_t launch(const FocalProblem& problem, cudaStream_t stream);
cudaError_t launch(const MaskTargetProblem& problem, cudaStream_t stream);
cudaError_t launch(const MatchProblem& problem, cudaStream_t stream);
cudaError_t launch(const NmsProblem& problem, cudaStream_t stream);
cudaError_t launch(const NormalizeProblem& problem, cudaStream_t stream);
cudaError_t launch(const RoiAlignProblem& problem, cudaStream_t stream);
cudaError_t launch(const StepProblem& problem, cudaStream_t stream);
cudaError_t launch(const TopOverlapProblem& problem, cudaStream_t stream);

inline cudaError_t launch_any(const Problem& problem, cudaStream_t stream) {
  return std::visit([&](const auto& kind) { return launch(kind, stream); }, problem);
}

}  // namespace goshawk::ops::cuda
