// Chooses the method of a convolution.

#include "goshawk/ops/convolution.h"

#include <algorithm>

#include "goshawk/ops/fused_convolution.h"
#include "goshawk/ops/onednn_convolution.h"
#include "goshawk/ops/winograd_tiles.h"

namespace goshawk::ops {
namespace {

bool is_cpu_float(const Tensor& tensor) {
  return tensor.is_cpu() && tensor.scalar_type() == at::kFloat && tensor.numel() > 0;
}

/// With the gain in the weights, and in the input's precision.
Filters folded(const Filters& filters, const Tensor& input) {
  Tensor weight = filters.weight;
  if (filters.gain.defined()) {
    std::vector<int64_t> shape(weight.dim(), 1);
    shape.front() = -1;
    weight = weight * filters.gain.view(shape);
  }
  return {.weight = weight.to(input.scalar_type()),
          .bias = filters.bias.defined() ? filters.bias.to(input.scalar_type()) : Tensor()};
}

bool fused_wins(at::TensorList inputs, const Tensor& weight, const ConvOptions& options) {
  if (!std::ranges::all_of(inputs, is_cpu_float) || !is_cpu_float(weight) || options.stride != 1 ||
      options.groups != 1) {
    return false;
  }
  if (weight.size(2) == 1) return true;
  // Below these, the transforms of the pixels or of the filters cost more than they save.
  constexpr int64_t kLeastChannels = 32;
  constexpr int64_t kLeastPixels = int64_t{8} * kTileSide * kTileSide;
  int64_t pixels = 0;
  for (const Tensor& input : inputs) pixels += input.numel() / input.size(1);
  return weight.size(2) == 3 && options.dilation == 1 && pixels >= kLeastPixels &&
         std::min(weight.size(0), weight.size(1)) >= kLeastChannels;
}

}  // namespace

Tensor conv2d(const Tensor& input, const Filters& filters, const ConvOptions& options,
              const Ending& ending) {
  if (!input.is_cpu()) return conv2d_plain(input, filters, options, ending);
  if (filters.weight.size(2) == 1 && options.stride > 1) {
    // Picking the pixels first leaves a plain product. It also keeps clear of oneDNN's filter
    // gradient for this case, which on AVX2 writes past its buffer when there are few channels.
    return conv2d(at::avg_pool2d(input, /*kernel_size=*/1, options.stride), filters,
                  {.groups = options.groups}, ending);
  }
  if (const int64_t filters_count = filters.weight.size(0);
      options.groups == input.size(1) && options.groups > 1 && filters_count > options.groups) {
    // oneDNN is fast only with one filter to a channel, so each channel is repeated for its
    // filters.
    const Tensor repeated = input.permute({0, 2, 3, 1})
                                .repeat_interleave(filters_count / options.groups, 3)
                                .permute({0, 3, 1, 2});
    return conv2d(repeated, filters,
                  {.stride = options.stride, .dilation = options.dilation, .groups = filters_count},
                  ending);
  }
  if (fused_wins(input, filters.weight, options))
    return fused_convolution(input, filters, ending).front();
  return ending(onednn_convolution(input, folded(filters, input), options));
}

std::vector<Tensor> conv2d_each(at::TensorList inputs, const Filters& filters,
                                const ConvOptions& options, const Ending& ending) {
  TORCH_CHECK(!ending.residual.defined(), "conv2d_each: there can be no residual");
  if (filters.weight.size(2) > 1 && fused_wins(inputs, filters.weight, options))
    return fused_convolution(inputs, filters, ending);
  std::vector<Tensor> results;
  for (const Tensor& input : inputs) results.push_back(conv2d(input, filters, options, ending));
  return results;
}

Tensor conv2d_plain(const Tensor& input, const Filters& filters, const ConvOptions& options,
                    const Ending& ending) {
  const Filters plain = folded(filters, input);
  return ending(at::conv2d(input, plain.weight, plain.bias, options.stride,
                           plain.weight.size(2) / 2 * options.dilation, options.dilation,
                           options.groups));
}

Tensor linear(const Tensor& input, const Filters& filters, const Ending& ending) {
  TORCH_CHECK(!ending.residual.defined(), "linear: there can be no residual");
  if (!is_cpu_float(input) || !is_cpu_float(filters.weight)) {
    const Filters plain = folded(filters, input);
    return ending(at::linear(input, plain.weight, plain.bias));
  }
  Filters pointwise = filters;
  pointwise.weight = filters.weight.unsqueeze(2).unsqueeze(3);
  const Tensor pixels = input.reshape({-1, input.size(-1), 1, 1});
  std::vector<int64_t> shape = input.sizes().vec();
  shape.back() = filters.weight.size(0);
  return fused_convolution(pixels, pointwise, ending).front().view(shape);
}

}  // namespace goshawk::ops
