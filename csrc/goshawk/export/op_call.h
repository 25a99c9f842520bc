#pragma once

#include <ATen/core/ivalue.h>
#include <span>
#include "goshawk/export/graph.h"

namespace goshawk {

/// Which value of the graph each tensor of a recording is. Any other tensor is a constant.
class TensorValues {
 public:
  explicit TensorValues(Graph& graph) : graph_(&graph) {}

  Graph& graph() const { return *graph_; }
  bool has(const at::Tensor& tensor) const {
    return entries_.contains(tensor.unsafeGetTensorImpl());
  }
  void bind(const at::Tensor& tensor, GraphValue value);
  /// Throws InputError if the tensor has been changed through another view of its memory.
  GraphValue of(const at::Tensor& tensor) const;

 private:
  struct Entry {
    c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>
        tensor;  // keeps its address its own
    int64_t version = 0;
    GraphValue value;
  };

  Graph* graph_;
  std::unordered_map<const c10::TensorImpl*, Entry> entries_;
};

/// One call of an ATen op, as its ONNX form sees it. Arguments go by their places in its schema.
class OpCall {
 public:
  /// `values` has the graph's value of each tensor and variable size among the `arguments`, as a
  /// list for a list.
  OpCall(Graph& target, std::string_view name, std::span<const c10::IValue> arguments,
         std::vector<std::vector<GraphValue>> values, const at::Tensor& result, bool is_static)
      : graph(target),
        overload(name),
        arguments_(arguments),
        values_(std::move(values)),
        result_(result),
        is_static_(is_static) {}

  const c10::IValue& operator[](size_t index) const { return arguments_[index]; }
  size_t size() const { return arguments_.size(); }
  /// Whether the argument is there, and no None or undefined tensor.
  bool has(size_t index) const;
  /// Whether it is a number or a list that depends on no input.
  bool is_constant(size_t index) const {
    return std::ranges::all_of(values_[index], &GraphValue::empty);
  }
  const at::Tensor& tensor(size_t index = 0) const { return arguments_[index].toTensor(); }
  at::ScalarType result_type() const { return result_.scalar_type(); }
  const at::Tensor& result() const { return result_; }
  /// An axis of the first argument, or of the result, from 0.
  int64_t axis(size_t index) const {
    return at::maybe_wrap_dim(arguments_[index].toInt(), tensor().dim());
  }
  int64_t result_axis(size_t index) const {
    return at::maybe_wrap_dim(arguments_[index].toInt(), result_.dim());
  }

  GraphValue input(size_t index = 0) const { return values_[index].front(); }
  const std::vector<GraphValue>& inputs(size_t index) const { return values_[index]; }
  /// A tensor or a number, in this type or that of the result.
  GraphValue as(size_t index, at::ScalarType type) const;
  GraphValue operand(size_t index) const { return as(index, result_type()); }
  GraphValue number(double value) const { return graph.scalar(value, result_type()); }
  /// [K] int64: an integer or a list of them, with `for_any` in place of -1.
  GraphValue integers(size_t index, int64_t for_any = -1) const;
  /// [K] int64: the sides of a tensor from `first` up to `end`.
  GraphValue sides(size_t index, int64_t first = 0, std::optional<int64_t> end = {}) const;
  /// Of such lists.
  GraphValue joined(std::vector<GraphValue> lists) const;

  Graph& graph;
  std::string_view overload;

 private:
  std::span<const c10::IValue> arguments_;  // with the example's numbers in place of variables
  std::vector<std::vector<GraphValue>> values_;
  const at::Tensor& result_;  // the first
  bool is_static_;
};

/// Adds the nodes that do an op's work, and returns a value for each of its results.
using OnnxForm = std::function<std::vector<GraphValue>(const OpCall&)>;

/// By the op's name, without the underscore of one that works in place.
class OnnxForms {
 public:
  template <class Form>
  void add(std::initializer_list<const char*> names, const Form& form) {
    for (const char* name : names)
      forms_[name] = [form](const OpCall& call) { return std::vector<GraphValue>{form(call)}; };
  }

  const OnnxForm* find(const std::string& name) const {
    return forms_.contains(name) ? &forms_.at(name) : nullptr;
  }

 private:
  std::map<std::string, OnnxForm> forms_;
};

void add_arithmetic_forms(OnnxForms& forms);
void add_shape_forms(OnnxForms& forms);
void add_layer_forms(OnnxForms& forms);

}  // namespace goshawk
