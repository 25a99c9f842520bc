#include <algorithm>
#include <limits>

#include "goshawk/ops/attention/softmax_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "goshawk/ops/attention/softmax_rows_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "goshawk/ops/runtime/float_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace goshawk::ops::HWY_NAMESPACE {
namespace {

void softmax_forward(Rows logits, float scale) {
  constexpr float kNegligible = -60;  // a weight below this exponent is 0, and never denormal
  const int64_t padded = hwy::DivCeil(logits.columns, kLanes) * kLanes;
  for (int64_t y = 0; y < logits.rows; ++y) {
    float* const row = logits.data + y * logits.stride;
    std::fill(row + logits.columns, row + padded, -std::numeric_limits<float>::infinity());
    Vector most = load(row);
    for (int64_t x = kLanes; x < padded; x += kLanes) most = hn::Max(most, load(row + x));
    most = hn::MaxOfLanes(Tag(), most);
    Vector sums = splat(0);
    for (int64_t x = 0; x < padded; x += kLanes) {
      const Vector exponent = hn::Mul(hn::Sub(load(row + x), most), splat(scale));
      const Vector weight =
          hn::IfThenZeroElse(hn::Lt(exponent, splat(kNegligible)),
                             hn::IfThenElse(hn::IsNaN(exponent), exponent,
                                            hn::Exp(Tag(), hn::Max(exponent, splat(kNegligible)))));
      sums = hn::Add(sums, weight);
      store(weight, row + x);
    }
    const Vector factor = hn::Div(splat(1), hn::SumOfLanes(Tag(), sums));
    for (int64_t x = 0; x < padded; x += kLanes) store(hn::Mul(load(row + x), factor), row + x);
  }
}

void softmax_backward(Rows softmax, float scale, float* gradients) {
  for (int64_t y = 0; y < softmax.rows; ++y) {
    const float* const weights = softmax.data + y * softmax.stride;
    float* const row = gradients + y * softmax.stride;
    Vector mean = splat(0);
    for (int64_t x = 0; x < softmax.columns; x += kLanes)
      mean = hn::MulAdd(load(weights + x), load(row + x, softmax.columns - x), mean);
    mean = hn::SumOfLanes(Tag(), mean);
    for (int64_t x = 0; x < softmax.columns; x += kLanes)
      store(hn::Mul(hn::Mul(load(weights + x), splat(scale)),
                    hn::Sub(load(row + x, softmax.columns - x), mean)),
            row + x);
  }
}

}  // namespace
}  // namespace goshawk::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace goshawk::ops {

HWY_EXPORT(softmax_forward);
HWY_EXPORT(softmax_backward);

void softmax_rows(const Rows& logits, float scale) {
  HWY_DYNAMIC_DISPATCH(softmax_forward)(logits, scale);
}

void softmax_rows_backward(const Rows& softmax, float scale, float* gradients) {
  HWY_DYNAMIC_DISPATCH(softmax_backward)(softmax, scale, gradients);
}

}  // namespace goshawk::ops
#endif
