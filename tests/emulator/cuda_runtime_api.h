#pragma once

// In place of CUDA's header, for running the kernels of cuda_ops/ on the host. It has only what
// they use. The types are in a namespace, so a program may hold these kernels and the real ones.

// NOLINTBEGIN: the names are CUDA's
namespace emulator {

enum cudaError_t { cudaSuccess, cudaErrorInvalidConfiguration };

struct Stream;
using cudaStream_t = Stream*;

struct dim3 {
  dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1)
      : x(along_x), y(along_y), z(along_z) {}

  unsigned x;
  unsigned y;
  unsigned z;
};

}  // namespace emulator

using emulator::cudaError_t;
using emulator::cudaStream_t;
using emulator::cudaSuccess;
using emulator::dim3;
// NOLINTEND
