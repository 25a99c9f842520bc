// Multi-scale deformable attention. Neighbouring threads take neighbouring channels, so that memory
// accesses are coalesced.

#include "cuda_ops/grid.h"

namespace goshawk::ops::cuda {
namespace {

/// Threads of one sample in the backward pass. RF-DETR's heads have as many channels.
constexpr int kLanes = 16;

__global__ void attend(const __grid_constant__ AttentionArgs args) {
  const int64_t row = thread_index() / args.channels;
  if (row >= args.rows()) return;
  const int64_t channel = thread_index() % args.channels;
  float sum = 0;
  for (int64_t index = row * args.samples_of_row(); index < (row + 1) * args.samples_of_row();
       ++index) {
    const AttentionSample sample(args, index);
#pragma unroll
    for (int which = 0; which < 4; ++which) {
      if (const auto corner = sample.corner(which); corner.inside)
        sum = fmaf(args.weights[index] * corner.weight, args.values[corner.cell + channel], sum);
    }
  }
  args.result[thread_index()] = sum;
}

__device__ float sum_over_lanes(float value) {
  for (int step = kLanes / 2; step > 0; step /= 2)
    value += __shfl_xor_sync(kWholeWarp, value, step);
  return value;
}

/// Samples overlap, so the order of the atomic additions to the values' gradient is not fixed.
__global__ void attend_backward(const __grid_constant__ AttentionArgs args) {
  const int64_t index = thread_index() / kLanes;
  const int64_t row = index / args.samples_of_row();
  const auto lane = static_cast<int>(threadIdx.x % kLanes);
  AttentionGradients own;
  if (row < args.rows()) {  // the others stay for the shuffles
    const AttentionSample sample(args, index);
    for (int channel = lane; channel < args.channels; channel += kLanes) {
      const float gradient = args.result[row * args.channels + channel];
#pragma unroll
      for (int which = 0; which < 4; ++which) {
        const auto corner = sample.corner(which);
        if (!corner.inside) continue;
        own.add(corner, gradient * args.values[corner.cell + channel]);
        atomicAdd(args.value_gradient + corner.cell + channel,
                  args.weights[index] * corner.weight * gradient);
      }
    }
  }
  const AttentionGradients gradients{
      .x = sum_over_lanes(own.x), .y = sum_over_lanes(own.y), .weight = sum_over_lanes(own.weight)};
  if (lane == 0 && row < args.rows()) gradients.store(args, index);
}

}  // namespace

cudaError_t launch(const AttentionArgs& args, cudaStream_t stream) {
  if (args.value_gradient == nullptr)
    return start(attend, grid_for(args.rows() * args.channels), stream, args);
  return start(attend_backward, grid_for(args.rows() * args.samples_of_row() * kLanes), stream,
               args);
}

}  // namespace goshawk::ops::cuda
