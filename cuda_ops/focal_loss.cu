// The focal loss and its gradient in one pass. Each thread leaves the sum of its elements' losses
// for the caller to add up, which needs no barrier and gives the same bits on every run.

#include "cuda_ops/launchers.h"

namespace goshawk::ops::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kElementsPerThread = 16;

__global__ void focal_terms(FocalProblem problem, float* sums) {
  const int64_t thread = static_cast<int64_t>(blockIdx.x) * kThreads + threadIdx.x;
  const int64_t threads = static_cast<int64_t>(gridDim.x) * kThreads;
  float sum = 0;
  for (int64_t index = thread; index < problem.rows * problem.classes; index += threads) {
    const FocalTerm term = focal_term(problem, index / problem.classes, index % problem.classes);
    problem.gradients[index] = term.slope;
    sum += term.loss;
  }
  sums[thread] = sum;
}

int64_t blocks_for(const FocalProblem& problem) {
  constexpr int64_t kPerBlock = int64_t{kThreads} * kElementsPerThread;
  return (problem.rows * problem.classes + kPerBlock - 1) / kPerBlock;
}

}  // namespace

int64_t focal_loss_sums(const FocalProblem& problem) {
  return blocks_for(problem) * kThreads;
}

cudaError_t launch_focal_loss(const FocalProblem& problem, float* sums, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(blocks_for(problem));
  if (blocks == 0) return cudaSuccess;
  focal_terms<<<blocks, kThreads, 0, stream>>>(problem, sums);
  return cudaGetLastError();
}

}  // namespace goshawk::ops::cuda
