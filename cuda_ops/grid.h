#pragma once

// How the kernels are launched. They use no <<<>>>, so that a host compiler can read them too, with
// tests/emulator/ in place of CUDA's headers.

#include <cuda_runtime.h>

#include <cstdint>

#include "cuda_ops/launchers.h"

namespace goshawk::ops::cuda {

constexpr int kThreads = 128;
constexpr int kWarp = 32;
constexpr unsigned kWholeWarp = 0xFFFFFFFF;

/// Along x, in a grid of blocks of kThreads.
__device__ inline int64_t thread_index() {
  return static_cast<int64_t>(blockIdx.x) * kThreads + threadIdx.x;
}

/// Blocks of kThreads for at least `threads` along x, for each of `rows` along y.
inline dim3 grid_for(int64_t threads, int64_t rows = 1) {
  return {static_cast<unsigned>((threads + kThreads - 1) / kThreads), static_cast<unsigned>(rows)};
}

template <int kBlock = kThreads, class... Parameters, class... Arguments>
cudaError_t start(void (*kernel)(Parameters...), dim3 grid, cudaStream_t stream,
                  const Arguments&... arguments) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return cudaSuccess;
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = dim3(kBlock);
  config.stream = stream;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace goshawk::ops::cuda
