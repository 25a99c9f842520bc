#include "goshawk/ops/conv/fused_convolution.h"

#include <ATen/Parallel.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>

#include "goshawk/ops/conv/epilogue_gradient_args.h"
#include "goshawk/ops/conv/gemm_convolution.h"
#include "goshawk/ops/runtime/cpu_allocator.h"
#include "goshawk/ops/runtime/floats_of.h"
#include "goshawk/ops/winograd/winograd.h"

namespace goshawk::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

int64_t pixels_of(const Tensor& images) {
  return images.numel() / images.size(1);
}

bool is_winograd(const Tensor& weight, int64_t stride) {
  return weight.size(2) == 3 && stride == 1;
}

/// Takes a gradient back through the ReLU, if `relu_result` is defined. The same pass marks the
/// pixels whose gradient is not zero, if `finds_zeros`, and adds to any `bias_gradient`.
OutputGradient epilogue_backward(const Tensor& gradient, const Tensor& relu_result,
                                 bool finds_zeros, const Tensor& bias_gradient) {
  const Tensor after = gradient.contiguous(kChannelsLast);
  OutputGradient before{
      .values = relu_result.defined() ? pooled_floats(after.sizes(), kChannelsLast) : after};
  if (finds_zeros)
    before.is_nonzero = at::empty({after.size(0), after.size(2), after.size(3)}, at::kBool);
  if (!relu_result.defined() && !finds_zeros && !bias_gradient.defined()) return before;
  epilogue_gradient_cpu(
      {.output_gradient = floats_of(after),
       .relu_result = floats_of(relu_result),
       .input_gradient = before.values.data_ptr<float>(),
       .is_nonzero = finds_zeros ? before.is_nonzero.data_ptr<bool>() : nullptr,
       .bias_gradient = bias_gradient.defined() ? bias_gradient.data_ptr<float>() : nullptr,
       .pixels = pixels_of(after),
       .channels = after.size(1)});
  return before;
}

struct FusedConvolution : torch::autograd::Function<FusedConvolution> {
  using Optional = std::optional<Tensor>;

  static variable_list forward(AutogradContext* context, at::TensorList inputs,
                               const Tensor& weight, const Optional& bias, const Optional& residual,
                               const Optional& scale, int64_t stride, bool relu, bool is_training) {
    const Weights weights{
        .weight = weight, .bias = bias.value_or(Tensor()), .scale = scale.value_or(Tensor())};
    const Epilogue epilogue{.residual = residual.value_or(Tensor()), .relu = relu};
    variable_list results =
        is_winograd(weight, stride)
            ? winograd_convolve(inputs, weights, epilogue, is_training)
            : variable_list{gemm_convolve(inputs.front(), weights, stride, epilogue)};

    variable_list saved = {weight, weights.scale};
    for (size_t i = 0; i < inputs.size(); ++i) {
      saved.push_back(weight.requires_grad() ? inputs[i] : Tensor());
      saved.push_back(relu ? results[i] : Tensor());
    }
    context->save_for_backward(saved);
    context->saved_data["stride"] = stride;
    context->saved_data["input_sizes"] = inputs.front().sizes();
    context->saved_data["trains_inputs"] = std::ranges::any_of(inputs, &Tensor::requires_grad);
    context->saved_data["trains_bias"] = bias && bias->requires_grad();
    context->saved_data["has_residual"] = residual.has_value();
    return results;
  }

  static variable_list backward(AutogradContext* context, const variable_list& of_results) {
    const variable_list saved = context->get_saved_variables();
    const Weights weights{.weight = saved[0], .scale = saved[1]};
    const int64_t stride = context->saved_data["stride"].toInt();
    const bool has_tiles = is_winograd(weights.weight, stride);
    const auto is_set = [&](const char* name) { return context->saved_data[name].toBool(); };
    const Tensor of_bias = is_set("trains_bias") ? at::zeros(weights.weight.size(0)) : Tensor();
    variable_list inputs;
    std::vector<OutputGradient> gradients;
    for (size_t i = 0; i < of_results.size(); ++i) {
      inputs.push_back(saved[2 + 2 * i]);
      gradients.push_back(epilogue_backward(of_results[i], saved[3 + 2 * i], has_tiles, of_bias));
    }
    const Tensor& first = gradients.front().values;

    Tensor of_weight;
    if (inputs.front().defined()) {
      of_weight = has_tiles ? winograd_weight_gradient(gradients, inputs, weights.scale)
                            : gemm_weight_gradient(first, inputs.front(), weights, stride);
    }
    variable_list results(inputs.size());
    if (is_set("trains_inputs")) {
      results =
          has_tiles
              ? winograd_input_gradients(gradients, weights)
              : variable_list{gemm_input_gradient(
                    first, weights, stride, context->saved_data["input_sizes"].toIntVector())};
    }
    results.insert(results.end(), {of_weight, of_bias, is_set("has_residual") ? first : Tensor(),
                                   /*scale=*/Tensor(), /*stride=*/Tensor(), /*relu=*/Tensor(),
                                   /*is_training=*/Tensor()});
    return results;
  }
};

std::optional<Tensor> dense(const Tensor& tensor, at::IntArrayRef shape, const char* name) {
  if (!tensor.defined()) return std::nullopt;
  TORCH_CHECK(tensor.sizes() == shape && tensor.is_cpu(), "conv2d: the ", name, " is ",
              tensor.sizes(), " on ", tensor.device(), ", not ", shape, " on the CPU");
  return tensor.contiguous(shape.size() == 4 ? kChannelsLast : at::MemoryFormat::Contiguous);
}

}  // namespace

std::vector<Tensor> fused_convolution(at::TensorList inputs, const Weights& weights, int64_t stride,
                                      const Epilogue& epilogue) {
  const Tensor& weight = weights.weight;
  variable_list images;
  for (const Tensor& input : inputs) {
    TORCH_CHECK(
        input.dim() == 4 && input.size(1) == weight.size(1) && weight.size(2) == weight.size(3),
        "conv2d: an input of ", input.sizes(), " does not fit a weight of ", weight.sizes());
    images.push_back(input.contiguous(kChannelsLast));
  }
  const int64_t out = weight.size(0);
  const Tensor& first = inputs.front();
  const std::array shape = {first.size(0), out, at::divup(first.size(2), stride),
                            at::divup(first.size(3), stride)};
  return FusedConvolution::apply(
      at::TensorList(images), weight.contiguous(kChannelsLast), dense(weights.bias, out, "bias"),
      dense(epilogue.residual, shape, "residual"), dense(weights.scale, out, "scale"), stride,
      epilogue.relu, at::GradMode::is_enabled() && weight.requires_grad());
}

}  // namespace goshawk::ops
