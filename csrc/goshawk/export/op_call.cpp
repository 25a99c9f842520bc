#include "goshawk/export/op_call.h"

#include "goshawk/base/error.h"

namespace goshawk {

void TensorValues::bind(const at::Tensor& tensor, GraphValue value) {
  entries_.insert_or_assign(tensor.unsafeGetTensorImpl(),
                            Entry{.tensor = decltype(Entry::tensor)(tensor.getIntrusivePtr()),
                                  .version = tensor._version(),
                                  .value = std::move(value)});
}

GraphValue TensorValues::of(const at::Tensor& tensor) const {
  const auto found = entries_.find(tensor.unsafeGetTensorImpl());
  if (found == entries_.end()) return graph_->constant(tensor);
  if (found->second.version != tensor._version())
    throw InputError("the model writes into a view of {}, which has no ONNX form.",
                     found->second.value);
  return found->second.value;
}

bool OpCall::has(size_t index) const {
  return index < size() && !arguments_[index].isNone() &&
         (!arguments_[index].isTensor() || tensor(index).defined());
}

GraphValue OpCall::as(size_t index, at::ScalarType type) const {
  const bool is_tensor = arguments_[index].isTensor();
  if (is_constant(index)) return graph.scalar(arguments_[index].toScalar(), type);
  if ((is_tensor ? tensor(index).scalar_type() : at::kLong) == type) return input(index);
  return graph.constants.contains(input(index))
             ? graph.constant(graph.constants.at(input(index)).to(type))
             : graph.cast(input(index), type);
}

GraphValue OpCall::integers(size_t index, int64_t for_any) const {
  const c10::IValue& argument = arguments_[index];
  std::vector<GraphValue> parts;
  for (size_t i = 0; const int64_t value :
                     argument.isInt() ? std::vector{argument.toInt()} : argument.toIntVector()) {
    const GraphValue& variable = values_[index][i++];
    parts.push_back(variable.empty() ? graph.integers(value == -1 ? for_any : value)
                                     : graph.add("Unsqueeze", {variable, graph.integers(0)}));
  }
  return joined(std::move(parts));
}

GraphValue OpCall::sides(size_t index, int64_t first, std::optional<int64_t> end) const {
  const int64_t last = end.value_or(tensor(index).dim());
  if (is_static_ || first == last || graph.constants.contains(input(index)))
    return graph.integers(tensor(index).sizes().slice(first, last - first));
  return graph.add("Gather",
                   {graph.add("Shape", {input(index)}), graph.constant(at::arange(first, last))});
}

GraphValue OpCall::joined(std::vector<GraphValue> lists) const {
  std::vector<at::Tensor> known = {at::empty({0}, at::kLong)};
  for (const GraphValue& list : lists) {
    if (graph.constants.contains(list)) known.push_back(graph.constants.at(list));
  }
  if (known.size() > lists.size()) return graph.constant(at::cat(known));
  std::erase(lists, graph.integers({}));
  return lists.size() == 1 ? lists.front() : graph.add("Concat", std::move(lists), {{"axis", 0}});
}

}  // namespace goshawk
