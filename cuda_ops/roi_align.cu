// ROIAlign over all pyramid levels, channels last. A thread takes one channel of one bin, so the
// threads of a warp read and write neighbouring addresses.

#include "cuda_ops/launchers.h"

namespace goshawk::ops::cuda {
namespace {

constexpr int kThreads = 256;

GOSHAWK_HOST_DEVICE int64_t outputs_of(const RoiAlignProblem& problem) {
  return problem.rois * problem.bins * problem.bins * problem.channels;
}

__device__ int64_t thread_output() {
  return static_cast<int64_t>(blockIdx.x) * kThreads + threadIdx.x;
}

/// Calls visit(feature, weight) for each feature that contributes to one element of `pooled`.
template <class Visit>
__device__ void for_each_feature(const RoiAlignProblem& problem, int64_t output, Visit visit) {
  const int64_t channel = output % problem.channels;
  const int64_t bin = output / problem.channels;
  const auto column_bin = static_cast<int>(bin % problem.bins);
  const auto row_bin = static_cast<int>(bin / problem.bins % problem.bins);
  const RoiGrid grid(problem, bin / problem.bins / problem.bins);
  const auto visit_cell = [&](int row, int column, float weight) {
    if (weight != 0) visit(grid.cell(row, column) + channel, weight);
  };
  for (int i = 0; i < grid.y.samples; ++i) {
    const Tap y = grid.y.tap(row_bin, i);
    for (int j = 0; j < grid.x.samples; ++j) {
      const Tap x = grid.x.tap(column_bin, j);
      visit_cell(y.low, x.low, y.low_weight * x.low_weight);
      visit_cell(y.low, x.high, y.low_weight * x.high_weight);
      visit_cell(y.high, x.low, y.high_weight * x.low_weight);
      visit_cell(y.high, x.high, y.high_weight * x.high_weight);
    }
  }
}

__global__ void pool(const __grid_constant__ RoiAlignProblem problem) {
  const int64_t output = thread_output();
  if (output >= outputs_of(problem)) return;
  float sum = 0;
  for_each_feature(problem, output,
                   [&](const float* feature, float weight) { sum = fmaf(weight, *feature, sum); });
  problem.pooled[output] = sum;
}

/// RoIs overlap, so the order of the additions, and with it the last bits, vary from run to run.
__global__ void spread_gradient(const __grid_constant__ RoiAlignProblem problem) {
  const int64_t output = thread_output();
  if (output >= outputs_of(problem)) return;
  const float gradient = problem.pooled[output];
  for_each_feature(problem, output,
                   [&](float* feature, float weight) { atomicAdd(feature, weight * gradient); });
}

cudaError_t launch(void (*kernel)(RoiAlignProblem), const RoiAlignProblem& problem,
                   cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>((outputs_of(problem) + kThreads - 1) / kThreads);
  if (blocks == 0) return cudaSuccess;
  kernel<<<blocks, kThreads, 0, stream>>>(problem);
  return cudaGetLastError();
}

}  // namespace

cudaError_t launch_roi_align_forward(const RoiAlignProblem& problem, cudaStream_t stream) {
  return launch(pool, problem, stream);
}

cudaError_t launch_roi_align_backward(const RoiAlignProblem& problem, cudaStream_t stream) {
  return launch(spread_gradient, problem, stream);
}

}  // namespace goshawk::ops::cuda
