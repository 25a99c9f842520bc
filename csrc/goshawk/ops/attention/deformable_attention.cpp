#include "goshawk/ops/attention/deformable_attention.h"

#include <torch/csrc/autograd/custom_function.h>
#include "goshawk/ops/attention/deformable_attention_args.h"
#include "goshawk/ops/runtime/accelerator.h"

namespace goshawk::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// Its tensors are float32 without gaps. `sides` has the height and the width of each level.
struct DeformableAttention : torch::autograd::Function<DeformableAttention> {
  /// `gradients` is empty in the forward pass.
  static void run(const variable_list& inputs, at::IntArrayRef sides, const Tensor& result,
                  const variable_list& gradients) {
    const auto gradient = [&](size_t i) {
      return gradients.empty() ? nullptr : gradients[i].data_ptr<float>();
    };
    AttentionArgs args{.values = inputs[0].const_data_ptr<float>(),
                       .locations = inputs[1].const_data_ptr<float>(),
                       .weights = inputs[2].const_data_ptr<float>(),
                       .result = result.data_ptr<float>(),
                       .value_gradient = gradient(0),
                       .location_gradient = gradient(1),
                       .weight_gradient = gradient(2),
                       .images = inputs[0].size(0),
                       .cells = inputs[0].size(1),
                       .queries = inputs[2].size(1),
                       .heads = static_cast<int>(inputs[0].size(2)),
                       .channels = static_cast<int>(inputs[0].size(3)),
                       .levels = static_cast<int>(inputs[2].size(3)),
                       .points = static_cast<int>(inputs[2].size(4))};
    int64_t first = 0;
    for (size_t i = 0; i < sides.size(); i += 2) {
      args.level[i / 2] = {.height = static_cast<int>(sides[i]),
                           .width = static_cast<int>(sides[i + 1]),
                           .first = first};
      first += sides[i] * sides[i + 1];
    }
    if (result.is_cpu()) {
      deformable_attention_cpu(args);
    } else {
      launch(args, {result, inputs[0], inputs[1], inputs[2]});
    }
  }

  static Tensor forward(AutogradContext* context, const Tensor& values, const Tensor& locations,
                        const Tensor& weights, const std::vector<int64_t>& sides) {
    const variable_list inputs = {values, locations, weights};
    context->save_for_backward(inputs);
    context->saved_data["sides"] = sides;
    Tensor result = at::empty({values.size(0), weights.size(1), values.size(2) * values.size(3)},
                              values.options());
    run(inputs, sides, result, {});
    return result;
  }

  static variable_list backward(AutogradContext* context, const variable_list& of_result) {
    const variable_list inputs = context->get_saved_variables();
    variable_list gradients = {at::zeros_like(inputs[0]), at::empty_like(inputs[1]),
                               at::empty_like(inputs[2]), Tensor()};
    run(inputs, context->saved_data["sides"].toIntVector(), of_result.front().contiguous(),
        gradients);
    return gradients;
  }
};

void require_fit(const Tensor& values, std::span<const LevelShape> levels, const Tensor& locations,
                 const Tensor& weights) {
  int64_t cells = 0;
  for (const auto& [height, width] : levels) cells += height * width;
  TORCH_CHECK(values.dim() == 4 && values.size(1) == cells && cells > 0 && locations.dim() == 6 &&
                  locations.sizes().equals({values.size(0), locations.size(1), values.size(2),
                                            std::ssize(levels), locations.size(4), 2}) &&
                  weights.sizes().equals(locations.sizes().slice(0, 5)),
              "deformable_attention: values ", values.sizes(), ", locations ", locations.sizes(),
              " and weights ", weights.sizes(), " do not fit ", levels.size(), " levels of ", cells,
              " cells");
}

}  // namespace

Tensor deformable_attention(const Tensor& values, std::span<const LevelShape> levels,
                            const Tensor& locations, const Tensor& weights) {
  const bool must_repeat = !values.is_cpu() && at::globalContext().deterministicAlgorithms();
  if (!has_kernels(values.device()) || values.scalar_type() == at::kDouble || must_repeat ||
      levels.size() > AttentionArgs::kMostLevels)
    return deformable_attention_plain(values, levels, locations, weights);
  require_fit(values, levels, locations, weights);
  std::vector<int64_t> sides;
  for (const LevelShape& level : levels) sides.insert(sides.end(), level.begin(), level.end());
  const auto dense = [](const Tensor& tensor) { return tensor.to(at::kFloat).contiguous(); };
  return DeformableAttention::apply(dense(values), dense(locations), dense(weights), sides)
      .to(values.scalar_type());
}

Tensor deformable_attention_plain(const Tensor& values, std::span<const LevelShape> levels,
                                  const Tensor& locations, const Tensor& weights) {
  require_fit(values, levels, locations, weights);
  const at::ScalarType wide = at::promote_types(values.scalar_type(), at::kFloat);
  const Tensor cells = values.to(wide).transpose(1, 2);
  Tensor sum = at::zeros({}, cells.options());  // [N, heads, Q, C]
  int64_t first = 0;
  for (int64_t level = 0; const auto& [height, width] : levels) {
    // All three are [N, heads, Q, points].
    const auto positions = [&](int64_t axis, int64_t size) {
      return (locations.select(3, level).select(4, axis).to(wide) * size - 0.5)
          .nan_to_num(-2)
          .clamp(-2, size)
          .transpose(1, 2);
    };
    const Tensor x = positions(0, width);
    const Tensor y = positions(1, height);
    const Tensor factors = weights.select(3, level++).transpose(1, 2);
    for (int corner = 0; corner < 4; ++corner) {
      const Tensor row = y.detach().floor() + corner / 2;
      const Tensor column = x.detach().floor() + corner % 2;
      const Tensor inside = (row >= 0) & (row < height) & (column >= 0) & (column < width);
      const Tensor weight = (corner / 2 == 1 ? y - (row - 1) : row + 1 - y) *
                            (corner % 2 == 1 ? x - (column - 1) : column + 1 - x) * inside *
                            factors;
      const Tensor index = first + (row.to(at::kLong) * width + column.to(at::kLong)) * inside;
      const Tensor read =
          cells.gather(2, index.flatten(2).unsqueeze(3).expand({-1, -1, -1, cells.size(3)}));
      sum = sum + (read.unflatten(2, x.sizes().slice(2)) * weight.unsqueeze(4)).sum(3);
    }
    first += height * width;
  }
  return sum.transpose(1, 2).flatten(2).to(values.scalar_type());
}

}  // namespace goshawk::ops
