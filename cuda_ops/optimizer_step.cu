// The fused optimiser step: the finite check, unscaling, gradient clipping, weight decay, and SGD
// or AdamW, in one pass over many tensors.

#include "cuda_ops/grid.h"

namespace goshawk::ops::cuda {
namespace {

constexpr int64_t kChunk = int64_t{32} * kThreads;  // elements of a block

static_assert(sizeof(StepArgs) <= 4096);

GOSHAWK_HOST_DEVICE int64_t chunks_of(const StepArgs::Tensor& tensor) {
  return (tensor.size + kChunk - 1) / kChunk;
}

__device__ void step_element(const StepArgs::Tensor& tensor, int64_t i, float gradient,
                             const StepRule& rule) {
  const float value = tensor.value[i];
  if (!rule.adam) {
    const float velocity = gradient + rule.momentum * tensor.first[i] + tensor.decay * value;
    tensor.first[i] = velocity;
    tensor.value[i] = value - tensor.learning_rate * velocity;
    return;
  }
  const float mean = tensor.first[i] + rule.one_minus_beta1 * (gradient - tensor.first[i]);
  const float square =
      tensor.second[i] + rule.one_minus_beta2 * (gradient * gradient - tensor.second[i]);
  tensor.first[i] = mean;
  tensor.second[i] = square;
  const float direction =
      mean / rule.bias_correction1 / (sqrtf(square / rule.bias_correction2) + rule.epsilon);
  tensor.value[i] = value - tensor.learning_rate * (tensor.decay * value + direction);
}

__global__ void step(const __grid_constant__ StepArgs args) {
  const StepRule& rule = args.rule;
  const float norm = *args.norm;
  if (!std::isfinite(norm)) return;
  const float factor = rule.gradient_factor(norm);

  int64_t chunk = blockIdx.x;
  int which = 0;
  while (chunk >= chunks_of(args.tensors[which])) chunk -= chunks_of(args.tensors[which++]);
  const StepArgs::Tensor& tensor = args.tensors[which];
  for (int64_t i = chunk * kChunk + threadIdx.x; i < (chunk + 1) * kChunk && i < tensor.size;
       i += kThreads)
    step_element(tensor, i, tensor.gradient != nullptr ? factor * tensor.gradient[i] : 0, rule);
}

}  // namespace

cudaError_t launch(const StepArgs& args, cudaStream_t stream) {
  int64_t chunks = 0;
  for (int i = 0; i < args.count; ++i) chunks += chunks_of(args.tensors[i]);
  return start(step, grid_for(chunks * kThreads), stream, args);
}

}  // namespace goshawk::ops::cuda
