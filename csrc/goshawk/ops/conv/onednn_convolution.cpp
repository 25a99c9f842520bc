// oneDNN is fast on channels-last images, except for the weight gradient of a wide layer on a large
// map, which takes up to five times as long as the other two passes. GEMMs compute that one.

#include "goshawk/ops/conv/onednn_convolution.h"

#include <torch/csrc/autograd/custom_function.h>

#include "goshawk/ops/gemm/gemm.h"

namespace goshawk::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

int64_t padding_for(const Tensor& weight, int64_t dilation) {
  return weight.size(2) / 2 * dilation;
}

/// [pixels, C], of the images with a border of zeros.
Tensor pixel_rows(const Tensor& images, int64_t before, int64_t after) {
  const Tensor pixels = images.permute({0, 2, 3, 1});
  if (before + after == 0) return pixels.flatten(0, 2);
  return at::constant_pad_nd(pixels, {0, 0, before, after, before, after}).flatten(0, 2);
}

/// Once the input and the gradient are padded to the same width, each tap of the kernel is one GEMM
/// of the gradient's pixels with the input's, shifted. The gradient's padding of zeros cancels the
/// pairs that wrap around a row.
Tensor weight_gradient(const Tensor& gradient, const Tensor& input, const Tensor& weight,
                       int64_t dilation) {
  const int64_t side = weight.size(2);
  const int64_t padding = padding_for(weight, dilation);
  const int64_t pitch = input.size(3) + 2 * padding;
  const Tensor inputs = pixel_rows(input, padding, padding);
  const int64_t rows = inputs.size(0) - 2 * padding * (pitch + 1);
  const Tensor outputs = pixel_rows(gradient, 0, 2 * padding).narrow(0, 0, rows).t();
  const Tensor taps = at::empty({weight.size(0), side, side, weight.size(1)}, weight.options());
  for (int64_t y = 0; y < side; ++y) {
    for (int64_t x = 0; x < side; ++x) {
      Tensor tap = taps.select(1, y).select(1, x);
      at::mm_out(tap, outputs, inputs.narrow(0, (y * pitch + x) * dilation, rows));
    }
  }
  return taps.permute({0, 3, 1, 2});
}

/// A convolution with a stride of 1 and one group.
struct WideConvolution : torch::autograd::Function<WideConvolution> {
  static Tensor forward(AutogradContext* context, const Tensor& input, const Tensor& weight,
                        const std::optional<Tensor>& bias, int64_t dilation) {
    context->save_for_backward({input, weight});
    context->saved_data["dilation"] = dilation;
    context->saved_data["trains_bias"] = bias && bias->requires_grad();
    return conv2d_plain(input, {.weight = weight, .bias = bias.value_or(Tensor())},
                        {.dilation = dilation});
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const Tensor& input = saved[0];
    const Tensor& weight = saved[1];
    const int64_t dilation = context->saved_data["dilation"].toInt();
    const int64_t padding = padding_for(weight, dilation);
    const Tensor gradient = gradients.front().contiguous(at::MemoryFormat::ChannelsLast);
    variable_list results(4);
    if (context->needs_input_grad(1))
      results[1] = weight_gradient(gradient, input, weight, dilation);
    if (context->saved_data["trains_bias"].toBool()) results[2] = pixel_rows(gradient, 0, 0).sum(0);
    if (context->needs_input_grad(0)) {
      results[0] = std::get<0>(at::convolution_backward(
          gradient, input, weight, std::nullopt, {1, 1}, {padding, padding}, {dilation, dilation},
          /*transposed=*/false, {0, 0}, 1, {true, false, false}));
    }
    return results;
  }
};

bool gemms_are_faster(const Tensor& input, const Tensor& weight, const ConvOptions& options) {
  constexpr int64_t kLeastChannels = 64;
  constexpr int64_t kLeastPixels = 512;  // below this, the padding costs too much
  return options.stride == 1 && options.groups == 1 && input.size(0) > 0 &&
         std::min(weight.size(0), weight.size(1)) >= kLeastChannels &&
         input.size(2) * input.size(3) >= kLeastPixels;
}

}  // namespace

Tensor onednn_convolution(const Tensor& input, const Weights& weights, const ConvOptions& options) {
  const Tensor& weight = weights.weight;
  const auto bias = weights.bias.defined() ? std::optional(weights.bias) : std::nullopt;
  const Tensor result = gemms_are_faster(input, weight, options)
                            ? WideConvolution::apply(input, weight, bias, options.dilation)
                            : conv2d_plain(input, weights, options);
  const int64_t passes =  // the backward ones are counted ahead
      1 + (result.requires_grad() ? int{input.requires_grad()} + int{weight.requires_grad()} : 0);
  count_flops(passes * 2 * result.numel() * (weight.numel() / weight.size(0)));
  return result;
}

}  // namespace goshawk::ops
