// The ONNX forms of ATen's elementwise ops and reductions.
#include <numbers>

#include "goshawk/export/op_call.h"

namespace goshawk {
namespace {

using Names = std::initializer_list<std::pair<const char*, const char*>>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

GraphValue compared(const OpCall& call, const char* op) {
  const at::ScalarType type = call[1].isTensor()
                                  ? at::result_type(call.tensor(), call.tensor(1))
                                  : at::result_type(call.tensor(), call[1].toScalar());
  return call.graph.add(op, {call.as(0, type), call.as(1, type)});
}

/// Of `add` and `sub`, whose second operand has a factor.
GraphValue summed(const OpCall& call, const char* op) {
  GraphValue other = call.operand(1);
  if (!call[2].toScalar().equal(1)) other = call.graph.add("Mul", {other, call.operand(2)});
  return call.graph.add(op, {call.operand(0), other});
}

GraphValue nan_to_num(const OpCall& call) {
  Graph& graph = call.graph;
  const double largest = std::numeric_limits<float>::max();
  const auto replaced = [&](const GraphValue& value, const GraphValue& where, size_t index,
                            double usual) {
    return graph.add("Where",
                     {where, call.has(index) ? call.operand(index) : call.number(usual), value});
  };
  // Not IsNaN: with AVX2 and static shapes, OpenVINO 2026.5 then gives 0 for every other value.
  const GraphValue is_finite =
      graph.add("LessOrEqual", {graph.add("Abs", {call.input()}), call.number(largest)});
  GraphValue value =
      graph.add("Where", {is_finite, call.input(), call.has(1) ? call.operand(1) : call.number(0)});
  value = replaced(value, graph.add("Greater", {call.input(), call.number(largest)}), 2, largest);
  return replaced(value, graph.add("Less", {call.input(), call.number(-largest)}), 3, -largest);
}

std::vector<int64_t> axes_of(const OpCall& call) {
  TORCH_CHECK(call.has(1) && (call[1].isInt() || call[1].isIntList()),
              "a reduction is exported only with its axes");
  return call[1].isInt() ? std::vector{call[1].toInt()} : call[1].toIntVector();
}

GraphValue reduced(const OpCall& call, const char* op, const GraphValue& input) {
  return call.graph.add(op, {input},
                        {{"axes", axes_of(call)}, {"keepdims", int64_t{call[2].toBool()}}});
}

void add_elementwise_forms(OnnxForms& forms) {
  for (const auto& [name, op] : Names{{"abs", "Abs"},
                                      {"bitwise_not", "Not"},
                                      {"ceil", "Ceil"},
                                      {"cos", "Cos"},
                                      {"exp", "Exp"},
                                      {"floor", "Floor"},
                                      {"neg", "Neg"},
                                      {"relu", "Relu"},
                                      {"round", "Round"},
                                      {"sigmoid", "Sigmoid"},
                                      {"sin", "Sin"},
                                      {"sqrt", "Sqrt"}})
    forms.add({name}, [op](const OpCall& call) { return call.graph.add(op, {call.operand(0)}); });
  // A floor_divide is of sizes and indices, which are not negative.
  for (const auto& [name, op] : Names{{"bitwise_and", "And"},
                                      {"bitwise_or", "Or"},
                                      {"clamp_max", "Min"},
                                      {"clamp_min", "Max"},
                                      {"div", "Div"},
                                      {"floor_divide", "Div"},
                                      {"maximum", "Max"},
                                      {"minimum", "Min"},
                                      {"mul", "Mul"},
                                      {"remainder", "Mod"}})
    forms.add({name}, [op](const OpCall& call) {
      return call.graph.add(op, {call.operand(0), call.operand(1)});
    });
  for (const auto& [name, op] : Names{{"eq", "Equal"},
                                      {"ge", "GreaterOrEqual"},
                                      {"gt", "Greater"},
                                      {"le", "LessOrEqual"},
                                      {"lt", "Less"}})
    forms.add({name}, [op](const OpCall& call) { return compared(call, op); });
  forms.add({"add"}, [](const OpCall& call) { return summed(call, "Add"); });
  forms.add({"sub"}, [](const OpCall& call) { return summed(call, "Sub"); });
  forms.add({"square"},
            [](const OpCall& call) { return call.graph.add("Mul", {call.input(), call.input()}); });
  forms.add({"log2"}, [](const OpCall& call) {
    return call.graph.add("Div",
                          {call.graph.add("Log", {call.input()}), call.number(std::numbers::ln2)});
  });
  forms.add({"clamp"}, [](const OpCall& call) {
    return call.graph.add(
        "Min", {call.graph.add("Max", {call.operand(0), call.operand(1)}), call.operand(2)});
  });
  forms.add({"isfinite"}, [](const OpCall& call) {
    return call.graph.add("Less", {call.graph.add("Abs", {call.input()}),
                                   call.graph.scalar(kInfinity, call.tensor().scalar_type())});
  });
  forms.add({"nan_to_num"}, nan_to_num);
  forms.add({"where"}, [](const OpCall& call) {
    return call.graph.add("Where", {call.input(), call.operand(1), call.operand(2)});
  });
  forms.add({"masked_fill"}, [](const OpCall& call) {
    return call.graph.add("Where", {call.input(1), call.operand(2), call.input()});
  });
  forms.add({"to"}, [](const OpCall& call) { return call.operand(0); });
}

}  // namespace

void add_arithmetic_forms(OnnxForms& forms) {
  add_elementwise_forms(forms);
  forms.add({"sum"}, [](const OpCall& call) {
    return call.graph.add("ReduceSum", {call.operand(0), call.graph.integers(axes_of(call))},
                          {{"keepdims", int64_t{call[2].toBool()}}});
  });
  for (const auto& [name, op] :
       Names{{"amax", "ReduceMax"}, {"amin", "ReduceMin"}, {"mean", "ReduceMean"}})
    forms.add({name}, [op](const OpCall& call) { return reduced(call, op, call.input()); });
  forms.add({"all"}, [](const OpCall& call) {
    return call.graph.cast(reduced(call, "ReduceMin", call.as(0, at::kInt)), at::kBool);
  });
  const auto argmax = [](const OpCall& call) {
    return call.graph.add(
        "ArgMax", {call.input()},
        {{"axis", axes_of(call).front()}, {"keepdims", int64_t{call[2].toBool()}}});
  };
  forms.add({"argmax"}, argmax);
  forms.add({"max"}, [argmax](const OpCall& call) {
    return std::vector{reduced(call, "ReduceMax", call.input()), argmax(call)};
  });
  forms.add({"topk"}, [](const OpCall& call) {
    return call.graph.add_pair("TopK", {call.input(), call.integers(1)},
                               {{"axis", call.axis(2)}, {"largest", int64_t{call[3].toBool()}}});
  });
  // ONNX's TopK is stable.
  forms.add({"argsort"}, [](const OpCall& call) {
    TORCH_CHECK(call.overload == "stable", "only a stable argsort is exported");
    return call.graph
        .add_pair("TopK", {call.input(), call.sides(0, call.axis(2), call.axis(2) + 1)},
                  {{"axis", call.axis(2)}, {"largest", int64_t{call[3].toBool()}}})
        .back();
  });
}

}  // namespace goshawk
