// The fused optimiser step of cuda_ops/optimizer_step.cu, for the CPU.

#include <cmath>
#include <numeric>
#include <vector>

#include "goshawk/ops/runtime/optimizer_step_args.h"
#include "goshawk/ops/runtime/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "goshawk/ops/runtime/optimizer_step_cpu.cpp"
#include <hwy/foreach_target.h>

#include "goshawk/ops/runtime/float_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace goshawk::ops::HWY_NAMESPACE {
namespace {

void step_range(StepArgs::Tensor tensor, StepRule rule, float factor, int64_t first, int64_t end) {
  for (int64_t i = first; i < end; i += kLanes) {
    const int64_t left = end - i;
    const Vector value = load(tensor.value + i, left);
    const Vector gradient = tensor.gradient != nullptr
                                ? hn::Mul(splat(factor), load(tensor.gradient + i, left))
                                : splat(0);
    Vector mean = load(tensor.first + i, left);
    Vector direction;
    if (rule.adam) {
      Vector square = load(tensor.second + i, left);
      mean = hn::MulAdd(splat(rule.one_minus_beta1), hn::Sub(gradient, mean), mean);
      square =
          hn::MulAdd(splat(rule.one_minus_beta2), hn::MulSub(gradient, gradient, square), square);
      store(square, tensor.second + i, left);
      const Vector scale =
          hn::Add(hn::Sqrt(hn::Mul(square, splat(1 / rule.bias_correction2))), splat(rule.epsilon));
      direction = hn::MulAdd(splat(tensor.decay), value,
                             hn::Div(mean, hn::Mul(scale, splat(rule.bias_correction1))));
    } else {
      direction = mean =
          hn::MulAdd(splat(tensor.decay), value, hn::MulAdd(splat(rule.momentum), mean, gradient));
    }
    store(mean, tensor.first + i, left);
    store(hn::NegMulAdd(splat(tensor.learning_rate), direction, value), tensor.value + i, left);
  }
}

float sum_of_squares(const float* values, int64_t count) {
  Vector sums = splat(0);
  for (int64_t i = 0; i < count; i += kLanes) {
    const Vector value = load(values + i, count - i);
    sums = hn::MulAdd(value, value, sums);
  }
  return hn::ReduceSum(Tag(), sums);
}

}  // namespace
}  // namespace goshawk::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace goshawk::ops {
namespace {

constexpr int64_t kChunk = 1 << 14;

}  // namespace

HWY_EXPORT(step_range);
HWY_EXPORT(sum_of_squares);

void optimizer_step_cpu(const StepArgs& args) {
  if (!std::isfinite(*args.norm)) return;
  const float factor = args.rule.gradient_factor(*args.norm);
  for (const StepArgs::Tensor& tensor : std::span(args.tensors).first(args.count)) {
    parallel_for(tensor.size, kChunk, [&](int64_t first, int64_t end) {
      HWY_DYNAMIC_DISPATCH(step_range)(tensor, args.rule, factor, first, end);
    });
  }
}

double sum_of_squares_cpu(const float* values, int64_t count) {
  const Chunks chunks(count, kChunk);
  std::vector<double> sums(chunks.count());
  for_each_task(chunks.count(), [&](int64_t i) {
    sums[i] = HWY_DYNAMIC_DISPATCH(sum_of_squares)(values + chunks.first(i), chunks.length(i));
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace goshawk::ops
#endif
