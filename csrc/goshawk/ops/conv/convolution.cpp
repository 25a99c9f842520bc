// Chooses the method of a convolution.

#include "goshawk/ops/conv/convolution.h"

#include <algorithm>

#include "goshawk/ops/conv/epilogue.h"
#include "goshawk/ops/conv/fused_convolution.h"
#include "goshawk/ops/conv/onednn_convolution.h"
#include "goshawk/ops/runtime/accelerator.h"
#include "goshawk/ops/runtime/floats_of.h"
#include "goshawk/ops/winograd/winograd_tiles.h"

namespace goshawk::ops {
namespace {

/// The weights with their scale folded in, in the input's precision.
Weights folded(const Weights& weights, const Tensor& input) {
  Tensor weight = weights.weight;
  if (weights.scale.defined()) {
    std::vector<int64_t> shape(weight.dim(), 1);
    shape.front() = -1;
    weight = weight * weights.scale.view(shape);
  }
  return {.weight = weight.to(input.scalar_type()),
          .bias = weights.bias.defined() ? weights.bias.to(input.scalar_type()) : Tensor()};
}

bool fused_is_faster(at::TensorList inputs, const Tensor& weight, const ConvOptions& options) {
  if (!std::ranges::all_of(inputs, is_cpu_float) || !is_cpu_float(weight) ||
      options.dilation != 1 || options.groups != 1) {
    return false;
  }
  if (weight.size(2) == 1) return true;
  // Below these sizes, unfolding or transforming the input costs more than it saves.
  constexpr int64_t kLeastChannels = 32;
  constexpr int64_t kLeastPixels = int64_t{8} * kTileSide * kTileSide;
  if (options.stride > 1) return inputs.size() == 1 && weight.size(0) >= kLeastChannels;
  int64_t pixels = 0;
  for (const Tensor& input : inputs) pixels += input.numel() / input.size(1);
  return weight.size(2) == 3 && pixels >= kLeastPixels &&
         std::min(weight.size(0), weight.size(1)) >= kLeastChannels;
}

}  // namespace

Tensor conv2d(const Tensor& input, const Weights& weights, const ConvOptions& options,
              const Epilogue& epilogue) {
  if (is_accelerated(input)) {
    const Weights unbiased{.weight = weights.weight, .scale = weights.scale};
    return fused_epilogue(conv2d_plain(input, unbiased, options), weights.bias, epilogue);
  }
  if (!input.is_cpu() || is_recording()) return conv2d_plain(input, weights, options, epilogue);
  if (fused_is_faster(input, weights.weight, options))
    return fused_convolution(input, weights, options.stride, epilogue).front();
  if (weights.weight.size(2) == 1 && options.stride > 1) {
    // Picking the pixels first avoids oneDNN's weight gradient for this case,
    // which on AVX2 writes past its buffer when there are few channels.
    return conv2d(at::avg_pool2d(input, /*kernel_size=*/1, options.stride), weights,
                  {.groups = options.groups}, epilogue);
  }
  if (const int64_t out_channels = weights.weight.size(0);
      options.groups == input.size(1) && options.groups > 1 && out_channels > options.groups) {
    // oneDNN's depthwise convolution is fast only with a channel multiplier of 1, so each input
    // channel is repeated for each of its output channels.
    const Tensor repeated = input.permute({0, 2, 3, 1})
                                .repeat_interleave(out_channels / options.groups, 3)
                                .permute({0, 3, 1, 2});
    return conv2d(repeated, weights,
                  {.stride = options.stride, .dilation = options.dilation, .groups = out_channels},
                  epilogue);
  }

  return epilogue(onednn_convolution(input, folded(weights, input), options));
}

std::vector<Tensor> conv2d_each(at::TensorList inputs, const Weights& weights,
                                const ConvOptions& options, const Epilogue& epilogue) {
  TORCH_CHECK(!epilogue.residual.defined(), "conv2d_each: there can be no residual");
  if (weights.weight.size(2) > 1 && fused_is_faster(inputs, weights.weight, options))
    return fused_convolution(inputs, weights, options.stride, epilogue);
  Weights shared = weights;
  if (is_accelerated(inputs.front()) && !weights.scale.defined())
    shared.weight = weights.weight.to(inputs.front().scalar_type());
  std::vector<Tensor> results;
  for (const Tensor& input : inputs) results.push_back(conv2d(input, shared, options, epilogue));
  return results;
}

Tensor conv2d_plain(const Tensor& input, const Weights& weights, const ConvOptions& options,
                    const Epilogue& epilogue) {
  const Weights plain = folded(weights, input);
  return epilogue(at::conv2d(input, plain.weight, plain.bias, options.stride,
                             plain.weight.size(2) / 2 * options.dilation, options.dilation,
                             options.groups));
}

Tensor linear(const Tensor& input, const Weights& weights, const Epilogue& epilogue) {
  TORCH_CHECK(!epilogue.residual.defined(), "linear: there can be no residual");
  if (!is_cpu_float(input) || !is_cpu_float(weights.weight)) {
    const Weights plain = folded(weights, input);
    return epilogue(at::linear(input, plain.weight, plain.bias));
  }
  Weights pointwise = weights;
  pointwise.weight = weights.weight.unsqueeze(2).unsqueeze(3);
  const Tensor pixels = input.reshape({-1, input.size(-1), 1, 1});
  std::vector<int64_t> shape = input.sizes().vec();
  shape.back() = weights.weight.size(0);
  return fused_convolution(pixels, pointwise, /*stride=*/1, epilogue).front().view(shape);
}

}  // namespace goshawk::ops
