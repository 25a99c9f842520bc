#include "goshawk/ops/conv/deformed_patches.h"

#include <torch/csrc/autograd/custom_function.h>

#include "goshawk/ops/conv/deformed_patches_args.h"
#include "goshawk/ops/runtime/accelerator.h"

namespace goshawk::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr int64_t kTaps = DeformArgs::kTaps;

/// [N, H, W, C] float32 without gaps.
Tensor by_pixel(const Tensor& map) {
  return map.permute({0, 2, 3, 1}).to(at::kFloat).contiguous();
}

float* floats_or_null(const Tensor& tensor) {
  return tensor.numel() > 0 ? tensor.data_ptr<float>() : nullptr;
}

/// All its tensors are `by_pixel`. An empty modulation stands for none.
struct DeformedPatches : torch::autograd::Function<DeformedPatches> {
  static DeformArgs args_for(const variable_list& inputs, const Tensor& patches, int64_t stride) {
    const auto side = [](const Tensor& tensor, int axis) {
      return static_cast<int>(tensor.size(axis));
    };
    return {.input = floats_or_null(inputs[0]),
            .offsets = floats_or_null(inputs[1]),
            .modulation = floats_or_null(inputs[2]),
            .patches = floats_or_null(patches),
            .images = patches.size(0),
            .height = side(inputs[0], 1),
            .width = side(inputs[0], 2),
            .channels = side(inputs[0], 3),
            .rows = side(patches, 1),
            .columns = side(patches, 2),
            .stride = static_cast<int>(stride),
            .groups = side(inputs[1], 3) / (2 * DeformArgs::kTaps)};
  }

  static void run(const DeformArgs& args, const variable_list& inputs, const Tensor& patches) {
    if (patches.is_cpu()) {
      deformed_patches_cpu(args);
    } else {
      launch(args, {patches, inputs[0], inputs[1], inputs[2]});
    }
  }

  static Tensor forward(AutogradContext* context, const Tensor& input, const Tensor& offsets,
                        const Tensor& modulation, int64_t stride) {
    const variable_list inputs = {input, offsets, modulation};
    context->save_for_backward(inputs);
    context->saved_data["stride"] = stride;
    Tensor patches = at::empty(
        {input.size(0), offsets.size(1), offsets.size(2), kTaps * input.size(3)}, input.options());
    run(args_for(inputs, patches, stride), inputs, patches);
    return patches;
  }

  static variable_list backward(AutogradContext* context, const variable_list& of_patches) {
    const variable_list inputs = context->get_saved_variables();
    const Tensor patches = of_patches.front().contiguous();
    variable_list gradients = {at::zeros_like(inputs[0]), at::empty_like(inputs[1]),
                               at::empty_like(inputs[2]), Tensor()};
    DeformArgs args = args_for(inputs, patches, context->saved_data["stride"].toInt());
    args.input_gradient = floats_or_null(gradients[0]);
    args.offset_gradient = floats_or_null(gradients[1]);
    args.modulation_gradient = floats_or_null(gradients[2]);
    run(args, inputs, patches);
    return gradients;
  }
};

void require_fit(const Tensor& input, const Tensor& offsets, const Tensor& modulation,
                 int64_t stride) {
  const int64_t groups = std::max<int64_t>(offsets.size(1) / (2 * kTaps), 1);
  const auto fits = [&](const Tensor& map, int64_t values) {
    return map.sizes().equals({input.size(0), groups * values, at::divup(input.size(2), stride),
                               at::divup(input.size(3), stride)});
  };
  TORCH_CHECK(input.size(1) % groups == 0 && fits(offsets, 2 * kTaps) &&
                  (!modulation.defined() || fits(modulation, kTaps)),
              "deformed_patches: offsets ", offsets.sizes(), " or the modulation do not fit ",
              input.sizes(), " at a stride of ", stride);
}

}  // namespace

Tensor deformed_patches(const Tensor& input, const Tensor& offsets, const Tensor& modulation,
                        int64_t stride) {
  const bool must_repeat = !input.is_cpu() && at::globalContext().deterministicAlgorithms();
  if (!has_kernels(input.device()) || input.scalar_type() == at::kDouble || must_repeat)
    return deformed_patches_plain(input, offsets, modulation, stride);
  require_fit(input, offsets, modulation, stride);
  const Tensor factors = modulation.defined() ? by_pixel(modulation)
                                              : at::empty({0}, input.options().dtype(at::kFloat));
  return DeformedPatches::apply(by_pixel(input), by_pixel(offsets), factors, stride)
      .permute({0, 3, 1, 2})
      .to(input.scalar_type());
}

Tensor deformed_patches_plain(const Tensor& input, const Tensor& offsets, const Tensor& modulation,
                              int64_t stride) {
  require_fit(input, offsets, modulation, stride);
  const auto wide = input.options().dtype(at::promote_types(input.scalar_type(), at::kFloat));
  const SymInt height = length_of(input, 2);
  const SymInt width = length_of(input, 3);
  const int64_t groups = offsets.size(1) / (2 * kTaps);
  const Tensor moves = offsets.to(wide).unflatten(1, {groups, kTaps, 2});
  const Tensor taps = at::arange(kTaps, wide).view({-1, 1, 1});
  const auto positions = [&](const Tensor& cells, int64_t axis, const SymInt& size) {
    return (cells - 1 + moves.select(3, axis)).nan_to_num(-2).clamp(-2, size);
  };
  // Both are [N, G, 9, H', W'].
  const Tensor y =
      positions(at::arange(0, height, stride, wide).unsqueeze(1) + (taps / 3).floor(), 0, height);
  const Tensor x = positions(at::arange(0, width, stride, wide) + taps % 3, 1, width);

  const Tensor cells = input.to(wide).flatten(2).unflatten(1, {groups, -1});
  Tensor patches = at::zeros({}, wide);  // [N, G, C / G, 9·H'·W']
  for (int corner = 0; corner < 4; ++corner) {
    const Tensor row = y.detach().floor() + corner / 2;
    const Tensor column = x.detach().floor() + corner % 2;
    const Tensor inside = (row >= 0) & (row < height) & (column >= 0) & (column < width);
    Tensor weight = (corner / 2 == 1 ? y - (row - 1) : row + 1 - y) *
                    (corner % 2 == 1 ? x - (column - 1) : column + 1 - x) * inside;
    if (modulation.defined()) weight = weight * modulation.unflatten(1, {groups, kTaps});
    const Tensor index = (row.to(at::kLong) * width + column.to(at::kLong)) * inside;
    patches =
        patches +
        weight.flatten(2).unsqueeze(2) *
            cells.gather(3, index.flatten(2).unsqueeze(2).expand({-1, -1, cells.size(2), -1}));
  }
  return patches.flatten(1, 2)
      .unflatten_symint(2, {kTaps, length_of(y, 3), length_of(y, 4)})
      .transpose(1, 2)
      .flatten(1, 2)
      .to(input.scalar_type());
}

}  // namespace goshawk::ops
