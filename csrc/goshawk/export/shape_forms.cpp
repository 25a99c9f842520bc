// The ONNX forms of ATen's ops that make, reshape and index tensors.
#include <numeric>

#include "goshawk/export/op_call.h"

namespace goshawk {
namespace {

constexpr int64_t kEnd = std::numeric_limits<int32_t>::max();

GraphValue reshaped(const OpCall& call, std::vector<GraphValue> sides) {
  return call.graph.add("Reshape", {call.input(), call.joined(std::move(sides))});
}

GraphValue filled(const OpCall& call, const GraphValue& value, const GraphValue& sides) {
  return call.graph.add("Expand", {value, sides});
}

GraphValue swapped(const OpCall& call, int64_t one, int64_t other) {
  std::vector<int64_t> order(call.tensor().dim());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[one], order[other]);
  return call.graph.add("Transpose", {call.input()}, {{"perm", order}});
}

GraphValue slice(const OpCall& call) {
  Graph& graph = call.graph;
  const GraphValue start = call.has(2) ? call.integers(2) : graph.integers(0);
  const GraphValue end = call.has(3) ? call.integers(3) : graph.integers(kEnd);
  // The first few of a sorted order need no whole sort, whose length TensorRT limits.
  const std::optional<Graph::Node> sort = graph.producer_of(call.input(), "TopK");
  if (sort && call.input() == sort->outputs.back() &&
      std::get<int64_t>(sort->attributes.at("axis")) == call.axis(1) &&
      start == graph.integers(0) && call[4].toInt() == 1 && call.has(3) && call[3].toInt() > 0) {
    const GraphValue count = graph.constants.contains(sort->inputs[1]) && call.is_constant(3)
                                 ? graph.integers(call.result().size(call.axis(1)))
                                 : graph.add("Min", {end, sort->inputs[1]});
    return graph.add_pair("TopK", {sort->inputs[0], count}, sort->attributes).back();
  }
  return graph.add("Slice",
                   {call.input(), start, end, graph.integers(call.axis(1)), call.integers(4)});
}

/// Along an axis whose length does not vary.
std::vector<GraphValue> chunks(const OpCall& call) {
  Graph& graph = call.graph;
  const int64_t axis = call.axis(2);
  const int64_t length = call.result().size(axis);
  std::vector<GraphValue> parts;
  for (int64_t start = 0; start < call.tensor().size(axis); start += length)
    parts.push_back(graph.add("Slice", {call.input(), graph.integers(start),
                                        graph.integers(start + length), graph.integers(axis)}));
  return parts;
}

/// The tensors of the first argument, in the result's type.
std::vector<GraphValue> parts_of(const OpCall& call) {
  std::vector<GraphValue> parts = call.inputs(0);
  for (size_t i = 0; const at::Tensor& tensor : call[0].toTensorVector()) {
    if (tensor.scalar_type() != call.result_type())
      parts[i] = call.graph.cast(parts[i], call.result_type());
    ++i;
  }
  return parts;
}

std::vector<GraphValue> broadcast(Graph& graph, const std::vector<GraphValue>& values) {
  std::vector<GraphValue> results = values;
  for (size_t i = 0; i < values.size(); ++i) {
    for (size_t j = 0; j < values.size(); ++j) {
      if (i != j) results[i] = graph.add("Expand", {results[i], graph.add("Shape", {values[j]})});
    }
  }
  return results;
}

GraphValue stacked(Graph& graph, std::vector<GraphValue> parts, int64_t axis) {
  for (GraphValue& part : parts) part = graph.add("Unsqueeze", {part, graph.integers(axis)});
  return graph.add("Concat", std::move(parts), {{"axis", axis}});
}

GraphValue pad(const OpCall& call) {
  Graph& graph = call.graph;
  // ATen lists both ends of the last axes, from the last on. ONNX lists all starts, then all ends.
  const auto given = static_cast<int64_t>(call.inputs(1).size());
  const int64_t rank = call.tensor().dim();
  std::vector<int64_t> places(2 * rank, given);
  for (int64_t i = 0; i < given; ++i) places[i % 2 * rank + rank - 1 - i / 2] = i;
  const GraphValue listed = call.joined({call.integers(1), graph.integers(0)});
  const GraphValue pads =
      call.is_constant(1)
          ? graph.constant(graph.constants.at(listed).index_select(0, at::tensor(places)))
          : graph.add("Gather", {listed, graph.integers(places)});
  return graph.add("Pad", {call.input(), pads, call.operand(2)});
}

GraphValue arange(const OpCall& call) {
  const bool has_start = !call.overload.empty();
  Graph& graph = call.graph;
  const GraphValue range = graph.add(
      "Range",
      {has_start ? call.as(0, at::kLong) : graph.scalar(0, at::kLong),
       call.as(has_start ? 1 : 0, at::kLong),
       call.overload == "start_step" ? call.as(2, at::kLong) : graph.scalar(1, at::kLong)});
  return call.result_type() == at::kLong ? range : graph.cast(range, call.result_type());
}

void add_view_forms(OnnxForms& forms) {
  forms.add({"alias", "clone", "contiguous", "detach"},
            [](const OpCall& call) { return call.input(); });
  forms.add({"reshape", "view"},
            [](const OpCall& call) { return reshaped(call, {call.integers(1)}); });
  forms.add({"view_as"}, [](const OpCall& call) { return reshaped(call, {call.sides(1)}); });
  forms.add({"flatten"}, [](const OpCall& call) {
    if (call.axis(1) == call.axis(2)) return call.input();
    return reshaped(call, {call.sides(0, 0, call.axis(1)), call.graph.integers(-1),
                           call.sides(0, call.axis(2) + 1)});
  });
  forms.add({"unflatten"}, [](const OpCall& call) {
    return reshaped(
        call, {call.sides(0, 0, call.axis(1)), call.integers(2), call.sides(0, call.axis(1) + 1)});
  });
  forms.add({"unsqueeze"}, [](const OpCall& call) {
    return call.graph.add("Unsqueeze", {call.input(), call.graph.integers(call.result_axis(1))});
  });
  forms.add({"squeeze"}, [](const OpCall& call) {
    return call.graph.add("Squeeze", {call.input(), call.graph.integers(call.axis(1))});
  });
  forms.add({"expand"},
            [](const OpCall& call) { return filled(call, call.input(), call.integers(1, 1)); });
  forms.add({"repeat"}, [](const OpCall& call) {
    TORCH_CHECK(call.result().dim() == call.tensor().dim(),
                "only a repeat that adds no axis is exported");
    return call.graph.add("Tile", {call.input(), call.integers(1)});
  });
  forms.add({"expand_as"},
            [](const OpCall& call) { return filled(call, call.input(), call.sides(1)); });
  forms.add({"broadcast_tensors"},
            [](const OpCall& call) { return broadcast(call.graph, call.inputs(0)); });
  forms.add({"permute"}, [](const OpCall& call) {
    return call.graph.add("Transpose", {call.input()}, {{"perm", call[1].toIntVector()}});
  });
  forms.add({"transpose"},
            [](const OpCall& call) { return swapped(call, call.axis(1), call.axis(2)); });
  forms.add({"mT"}, [](const OpCall& call) {
    return swapped(call, call.tensor().dim() - 2, call.tensor().dim() - 1);
  });
}

void add_indexing_forms(OnnxForms& forms) {
  forms.add({"slice"}, slice);
  forms.add({"chunk"}, chunks);
  forms.add({"narrow"}, [](const OpCall& call) {
    Graph& graph = call.graph;
    TORCH_CHECK(call.is_constant(2) && call.is_constant(3) && call[2].toInt() >= 0,
                "only a fixed narrow is exported");
    return graph.add(
        "Slice", {call.input(), call.integers(2), graph.integers(call[2].toInt() + call[3].toInt()),
                  graph.integers(call.axis(1))});
  });
  forms.add({"flip"}, [](const OpCall& call) {
    Graph& graph = call.graph;
    const auto each = [&](int64_t value) {
      return graph.integers(std::vector(call.inputs(1).size(), value));
    };
    return graph.add("Slice", {call.input(), each(-1), each(-kEnd), call.integers(1), each(-1)});
  });
  forms.add({"index_select", "select"}, [](const OpCall& call) {
    return call.graph.add("Gather", {call.input(), call.as(2, at::kLong)},
                          {{"axis", call.axis(1)}});
  });
  forms.add({"gather"}, [](const OpCall& call) {
    return call.graph.add("GatherElements", {call.input(), call.input(2)},
                          {{"axis", call.axis(1)}});
  });
  forms.add({"scatter"}, [](const OpCall& call) {
    return call.graph.add("ScatterElements", {call.input(), call.input(2), call.input(3)},
                          {{"axis", call.axis(1)}});
  });
  // With a tensor of indices for each of the first axes.
  forms.add({"index"}, [](const OpCall& call) {
    return call.graph.add(
        "GatherND", {call.input(), stacked(call.graph, broadcast(call.graph, call.inputs(1)), -1)});
  });
  forms.add({"nonzero"}, [](const OpCall& call) {
    return call.graph.add("Transpose", {call.graph.add("NonZero", {call.input()})});
  });
}

}  // namespace

void add_shape_forms(OnnxForms& forms) {
  add_view_forms(forms);
  add_indexing_forms(forms);
  forms.add({"cat"}, [](const OpCall& call) {
    return call.graph.add("Concat", parts_of(call), {{"axis", call.result_axis(1)}});
  });
  forms.add({"stack"}, [](const OpCall& call) {
    return stacked(call.graph, parts_of(call), call.result_axis(1));
  });
  forms.add({"constant_pad_nd"}, pad);
  forms.add({"arange"}, arange);
  forms.add({"zeros"},
            [](const OpCall& call) { return filled(call, call.number(0), call.integers(0)); });
  forms.add({"full"}, [](const OpCall& call) {
    return call.result().dim() == 0 ? call.operand(1)
                                    : filled(call, call.operand(1), call.integers(0));
  });
  forms.add({"empty_like", "zeros_like"},
            [](const OpCall& call) { return filled(call, call.number(0), call.sides(0)); });
  forms.add({"ones_like"},
            [](const OpCall& call) { return filled(call, call.number(1), call.sides(0)); });
  forms.add({"fill"},
            [](const OpCall& call) { return filled(call, call.operand(1), call.sides(0)); });
}

}  // namespace goshawk
