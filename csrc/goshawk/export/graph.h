#pragma once

#include <optional>
#include <unordered_map>
#include "goshawk/structures/recording.h"

namespace goshawk {

/// The name of a tensor in a Graph.
using GraphValue = std::string;

/// An ONNX graph that is being built. A node has the form of opset 13, unless it needs a later one.
struct Graph {
  struct Node {
    std::string op;
    std::vector<GraphValue> inputs;
    std::vector<GraphValue> outputs;
    OnnxAttributes attributes;
  };

  /// An input or an output. A side is a number, or the name of one that varies.
  struct Port {
    std::string name;
    GraphValue value;
    at::ScalarType type{};
    std::vector<std::variant<int64_t, std::string>> shape;
  };

  GraphValue add(std::string op, std::vector<GraphValue> inputs, OnnxAttributes attributes = {});
  /// The same for an operator with two results.
  std::vector<GraphValue> add_pair(std::string op, std::vector<GraphValue> inputs,
                                   OnnxAttributes attributes);
  /// It takes a copy. Equal tensors are stored once.
  GraphValue constant(const at::Tensor& tensor);
  GraphValue integers(at::IntArrayRef values) { return constant(at::tensor(values, at::kLong)); }
  GraphValue scalar(const at::Scalar& value, at::ScalarType type) {
    return constant(at::full({}, value, type));
  }
  GraphValue cast(const GraphValue& value, at::ScalarType type);

  /// The node that gives `value`, if its operator is `op`.
  std::optional<Node> producer_of(const GraphValue& value, std::string_view op) const;
  /// Leaves out what no output depends on.
  void prune();
  /// The operator of the first node that is not as in `other`, or that reads another constant.
  std::optional<std::string> first_difference(const Graph& other) const;

  std::vector<Node> nodes;  // each after those that it reads
  std::map<GraphValue, at::Tensor> constants;
  Port input;
  std::vector<Port> outputs;
};

/// ONNX's number for the type.
int onnx_type_of(at::ScalarType type);

}  // namespace goshawk
