#include "goshawk/ops/norm/frozen_norm.h"

#include <torch/csrc/autograd/custom_function.h>

#include "goshawk/ops/runtime/accelerator.h"

namespace goshawk::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct FoldNorm : torch::autograd::Function<FoldNorm> {
  /// Also fills `bias`, which has no gradient.
  static Tensor forward(AutogradContext* context, const Tensor& weight, const FrozenNorm& norm,
                        const Tensor& bias, at::ScalarType precision) {
    const int64_t channels = weight.size(0);
    TORCH_CHECK(channels == 1 || weight.stride(0) == weight.numel() / channels,
                "fold_norm: the weight has strides ", weight.strides());
    Tensor folded = at::empty_like(weight, precision);
    const Tensor scale = at::empty({channels, 1, 1, 1}, weight.options());
    launch(FoldNormArgs{.weight = weight.const_data_ptr<float>(),
                        .norm_weight = norm.weight.const_data_ptr<float>(),
                        .norm_bias = norm.bias.const_data_ptr<float>(),
                        .mean = norm.mean.const_data_ptr<float>(),
                        .variance = norm.variance.const_data_ptr<float>(),
                        .folded = folded.data_ptr(),
                        .scale = scale.data_ptr<float>(),
                        .bias = bias.data_ptr<float>(),
                        .channels = channels,
                        .fan_in = weight.numel() / channels,
                        .epsilon = static_cast<float>(norm.epsilon),
                        .element = element_of(folded)},
           {weight, norm.weight, norm.bias, norm.mean, norm.variance});
    context->save_for_backward({scale});
    return folded;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    return {gradients.front() * context->get_saved_variables().front(), {}, {}, {}};
  }
};

}  // namespace

Weights fold_norm(const Tensor& weight, const FrozenNorm& norm, const Tensor& input) {
  if (is_accelerated(input)) {
    const Tensor bias = at::empty_like(norm.bias);
    return {.weight = FoldNorm::apply(weight, norm, bias, input.scalar_type()), .bias = bias};
  }
  const Tensor scale =
      norm.weight * (norm.epsilon > 0 ? norm.variance + norm.epsilon : norm.variance).rsqrt();
  return {.weight = weight, .bias = norm.bias - norm.mean * scale, .scale = scale};
}

}  // namespace goshawk::ops
