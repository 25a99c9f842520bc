#include "goshawk/export/graph.h"

#include "goshawk/base/digest.h"

namespace goshawk {

GraphValue Graph::add(std::string op, std::vector<GraphValue> inputs, OnnxAttributes attributes) {
  GraphValue name = fmt::format("{}_{}", op, nodes.size());
  nodes.push_back({.op = std::move(op),
                   .inputs = std::move(inputs),
                   .outputs = {name},
                   .attributes = std::move(attributes)});
  return name;
}

std::vector<GraphValue> Graph::add_pair(std::string op, std::vector<GraphValue> inputs,
                                        OnnxAttributes attributes) {
  const GraphValue first = add(std::move(op), std::move(inputs), std::move(attributes));
  nodes.back().outputs.push_back(first + "_2");
  return nodes.back().outputs;
}

GraphValue Graph::constant(const at::Tensor& tensor) {
  const at::Tensor packed = tensor.detach().clone(at::MemoryFormat::Contiguous);
  Digest digest;
  digest.add(c10::str(packed.scalar_type(), packed.sizes()));
  digest.add(std::string_view(static_cast<const char*>(packed.const_data_ptr()), packed.nbytes()));
  return constants.try_emplace("constant_" + digest.hex(), packed).first->first;
}

GraphValue Graph::cast(const GraphValue& value, at::ScalarType type) {
  return add("Cast", {value}, {{"to", int64_t{onnx_type_of(type)}}});
}

std::optional<Graph::Node> Graph::producer_of(const GraphValue& value, std::string_view op) const {
  for (const Node& node : nodes | std::views::reverse) {
    if (node.op == op && std::ranges::count(node.outputs, value) > 0) return node;
  }
  return std::nullopt;
}

void Graph::prune() {
  std::set<GraphValue> needed;
  for (const Port& port : outputs) needed.insert(port.value);
  const auto is_needed = [&](const Node& node) {
    return std::ranges::any_of(node.outputs,
                               [&](const GraphValue& value) { return needed.contains(value); });
  };
  for (const Node& node : nodes | std::views::reverse) {
    if (is_needed(node)) needed.insert(node.inputs.begin(), node.inputs.end());
  }
  std::erase_if(nodes, std::not_fn(is_needed));
  std::erase_if(constants, [&](const auto& entry) { return !needed.contains(entry.first); });
}

std::optional<std::string> Graph::first_difference(const Graph& other) const {
  const auto [own, others] =
      std::ranges::mismatch(nodes, other.nodes, [](const Node& a, const Node& b) {
        return a.op == b.op && a.inputs == b.inputs && a.attributes == b.attributes;
      });
  if (own != nodes.end()) return own->op;
  return others == other.nodes.end() ? std::nullopt : std::optional(others->op);
}

}  // namespace goshawk
