// The ONNX forms of ATen's layers.
#include <numbers>

#include "goshawk/export/op_call.h"

namespace goshawk {
namespace {

/// Of a size that is given once for both axes, or for each.
std::vector<int64_t> repeated(const c10::IValue& sizes, size_t length) {
  const std::vector<int64_t> given = sizes.toIntVector();
  std::vector<int64_t> all(length);
  for (size_t i = 0; i < length; ++i) all[i] = given[i % given.size()];
  return all;
}

GraphValue conv2d(const OpCall& call) {
  std::vector inputs = {call.input(), call.input(1)};
  if (call.has(2)) inputs.push_back(call.input(2));
  return call.graph.add("Conv", inputs,
                        {{"kernel_shape", call.tensor(1).sizes().slice(2).vec()},
                         {"strides", repeated(call[3], 2)},
                         {"pads", repeated(call[4], 4)},
                         {"dilations", repeated(call[5], 2)},
                         {"group", call[6].toInt()}});
}

/// Batch norm is such a scale and shift, which a convolution before it takes in.
GraphValue addcmul(const OpCall& call) {
  Graph& graph = call.graph;
  TORCH_CHECK(call[3].toScalar().equal(1), "only an addcmul without a factor is exported");
  const std::optional<Graph::Node> conv = graph.producer_of(call.input(1), "Conv");
  const auto is_by_channel = [&](size_t index) {
    return graph.constants.contains(call.input(index)) &&
           call.tensor(index).sizes().equals({1, call.tensor(1).size(1), 1, 1});
  };
  if (!conv || !is_by_channel(0) || !is_by_channel(2))
    return graph.add("Add",
                     {call.operand(0), graph.add("Mul", {call.operand(1), call.operand(2)})});
  const at::Tensor scale = call.tensor(2).flatten();
  at::Tensor bias = call.tensor().flatten();
  if (conv->inputs.size() > 2) bias = bias + scale * graph.constants.at(conv->inputs[2]);
  const at::Tensor weight = graph.constants.at(conv->inputs[1]) * scale.view({-1, 1, 1, 1});
  return graph.add("Conv", {conv->inputs[0], graph.constant(weight), graph.constant(bias)},
                   conv->attributes);
}

GraphValue linear(const OpCall& call) {
  Graph& graph = call.graph;
  const GraphValue product =
      graph.add("MatMul", {call.input(), graph.constant(graph.constants.at(call.input(1)).t())});
  return call.has(2) ? graph.add("Add", {product, call.input(2)}) : product;
}

GraphValue pool(const OpCall& call, const char* op) {
  return call.graph.add(op, {call.input()},
                        {{"kernel_shape", repeated(call[1], 2)},
                         {"strides", repeated(call[2], 2)},
                         {"pads", repeated(call[3], 4)}});
}

GraphValue group_norm(const OpCall& call) {
  Graph& graph = call.graph;
  const int64_t groups = call[1].toInt();
  const GraphValue grouped = graph.add("Reshape", {call.input(), graph.integers({0, groups, -1})});
  const GraphValue normed =
      graph.add("InstanceNormalization",
                {grouped, graph.constant(at::ones({groups})), graph.constant(at::zeros({groups}))},
                {{"epsilon", static_cast<float>(call[4].toDouble())}});
  std::vector<int64_t> by_channel(call.tensor().dim() - 1, 1);
  by_channel.front() = -1;
  const GraphValue scaled = graph.add("Mul", {graph.add("Reshape", {normed, call.sides(0)}),
                                              graph.constant(call.tensor(2).view(by_channel))});
  return graph.add("Add", {scaled, graph.constant(call.tensor(3).view(by_channel))});
}

GraphValue attention(const OpCall& call) {
  Graph& graph = call.graph;
  const double scale = 1 / std::sqrt(static_cast<double>(call.tensor().size(3)));
  const GraphValue keys =
      graph.add("Transpose", {call.input(1)}, {{"perm", std::vector<int64_t>{0, 1, 3, 2}}});
  GraphValue logits =
      graph.add("MatMul", {graph.add("Mul", {call.input(), call.number(scale)}), keys});
  if (call.has(3)) {
    constexpr double kNever = -3e4;  // finite in float16 too
    logits = graph.add(
        "Add", {logits, graph.add("Where", {call.input(3), call.number(0), call.number(kNever)})});
  }
  return graph.add("MatMul", {graph.add("Softmax", {logits}, {{"axis", -1}}), call.input(2)});
}

GraphValue gelu(const OpCall& call) {
  Graph& graph = call.graph;
  const GraphValue erf =
      graph.add("Erf", {graph.add("Div", {call.input(), call.number(std::numbers::sqrt2)})});
  return graph.add("Mul",
                   {graph.add("Mul", {call.input(), graph.add("Add", {erf, call.number(1)})}),
                    call.number(0.5)});
}

}  // namespace

void add_layer_forms(OnnxForms& forms) {
  forms.add({"conv2d"}, conv2d);
  forms.add({"addcmul"}, addcmul);
  forms.add({"linear"}, linear);
  forms.add({"matmul"}, [](const OpCall& call) {
    return call.graph.add("MatMul", {call.input(), call.input(1)});
  });
  forms.add({"baddbmm"}, [](const OpCall& call) {
    return call.graph.add("Add",
                          {call.graph.add("MatMul", {call.input(1), call.input(2)}), call.input()});
  });
  forms.add({"max_pool2d"}, [](const OpCall& call) { return pool(call, "MaxPool"); });
  forms.add({"avg_pool2d"}, [](const OpCall& call) { return pool(call, "AveragePool"); });
  forms.add({"group_norm"}, group_norm);
  forms.add({"layer_norm"}, [](const OpCall& call) {
    return call.graph.add("LayerNormalization", {call.input(), call.input(2), call.input(3)},
                          {{"axis", -std::ssize(call.inputs(1))},
                           {"epsilon", static_cast<float>(call[4].toDouble())}});
  });
  forms.add({"scaled_dot_product_attention"}, attention);
  forms.add({"softmax"}, [](const OpCall& call) {
    return call.graph.add("Softmax", {call.input()}, {{"axis", call.axis(1)}});
  });
  forms.add({"gelu"}, gelu);
  forms.add({"silu"}, [](const OpCall& call) {
    return call.graph.add("Mul", {call.input(), call.graph.add("Sigmoid", {call.input()})});
  });
  forms.add({"upsample_nearest2d"}, [](const OpCall& call) {
    TORCH_CHECK(call.overload == "vec" && call.has(2), "only an upsampling by factors is exported");
    const at::Tensor factors =
        at::cat({at::ones({2}), at::tensor(call[2].toDoubleVector(), at::kFloat)});
    return call.graph.add("Resize", {call.input(), "", call.graph.constant(factors)},
                          {{"mode", "nearest"},
                           {"nearest_mode", "floor"},
                           {"coordinate_transformation_mode", "asymmetric"}});
  });
  forms.add({"upsample_bilinear2d"}, [](const OpCall& call) {
    return call.graph.add(
        "Resize", {call.input(), "", "", call.joined({call.sides(0, 0, 2), call.integers(1)})},
        {{"mode", "linear"},
         {"coordinate_transformation_mode", call[2].toBool() ? "align_corners" : "half_pixel"}});
  });
}

}  // namespace goshawk
