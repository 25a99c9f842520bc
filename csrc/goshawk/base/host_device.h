#pragma once

// Marks a function that the CPU and the CUDA kernels share.
#ifdef __CUDACC__
#define GOSHAWK_HOST_DEVICE __host__ __device__
#else
#define GOSHAWK_HOST_DEVICE
#endif
