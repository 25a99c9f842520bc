#include "goshawk/export/graph_recorder.h"

#include <torch/library.h>
#include "goshawk/base/error.h"

namespace goshawk {
namespace {

using at::Tensor;

/// LibTorch's free key for a mode. It comes before composite ops are taken apart.
constexpr c10::DispatchKey kKey = c10::DispatchKey::TESTING_ONLY_GenericMode;

/// A size that varies. It is a tensor of the recording, so its arithmetic is recorded too.
class VariableSize final : public c10::SymNodeImpl {
 public:
  explicit VariableSize(Tensor value) : scalar(std::move(value)) {}

  static c10::SymNode of(const Tensor& value) { return c10::make_intrusive<VariableSize>(value); }
  static const Tensor& in(const c10::SymNode& node) {
    return dynamic_cast<VariableSize&>(*node).scalar;
  }

  bool is_int() override { return true; }
  bool is_bool() override { return false; }
  bool is_float() override { return false; }
  bool has_hint() override { return false; }
  std::string str() override { return "a size that varies"; }
  c10::SymNode wrap_int(int64_t number) override { return of(at::full({}, number, at::kLong)); }
  c10::SymNode add(const c10::SymNode& other) override { return of(scalar + in(other)); }
  c10::SymNode sub(const c10::SymNode& other) override { return of(scalar - in(other)); }
  c10::SymNode mul(const c10::SymNode& other) override { return of(scalar * in(other)); }
  c10::SymNode floordiv(const c10::SymNode& other) override {
    return of(scalar.floor_divide(in(other)));
  }
  c10::SymNode sym_min(const c10::SymNode& other) override { return of(scalar.minimum(in(other))); }
  c10::SymNode sym_max(const c10::SymNode& other) override { return of(scalar.maximum(in(other))); }

  Tensor scalar;
};

void record_op(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard unrecorded(kKey);
  dynamic_cast<GraphRecorder&>(*Recorder::active()).record(op, *stack);
}

c10::DispatchKey registered_key() {
  static const torch::Library library = [] {
    torch::Library own = MAKE_TORCH_LIBRARY_IMPL(_, TESTING_ONLY_GenericMode);
    own.fallback(torch::CppFunction::makeFromBoxedFunction<record_op>());
    return own;
  }();
  return kKey;
}

const OnnxForm& form_of(const c10::FunctionSchema& schema) {
  static const OnnxForms forms = [] {
    OnnxForms all;
    add_arithmetic_forms(all);
    add_shape_forms(all);
    add_layer_forms(all);
    return all;
  }();
  std::string name = schema.name().substr(schema.name().find("::") + 2);
  if (name.ends_with('_')) name.pop_back();
  if (const OnnxForm* form = forms.find(name)) return *form;
  throw InputError("the model uses {}, which has no ONNX form in Goshawk.\nUse another --format.",
                   schema.name());
}

std::vector<Tensor> tensors_in(std::span<const c10::IValue> results) {
  std::vector<Tensor> tensors;
  for (const c10::IValue& result : results) {
    for (Tensor& tensor :
         result.isTensor() ? std::vector{result.toTensor()} : result.toTensorVector())
      tensors.push_back(std::move(tensor));
  }
  return tensors;
}

}  // namespace

GraphRecorder::GraphRecorder(Graph& graph, const Tensor& example, bool is_static, int64_t labels)
    : values_(graph), is_static_(is_static), labels_(labels), recording_(registered_key()) {
  values_.bind(example, graph.input.value);
}

SymInt GraphRecorder::length_of(const Tensor& tensor, int64_t axis) {
  if (is_static_ || !values_.has(tensor)) return tensor.size(axis);
  const Tensor shape = add_node("Shape", tensor, {}, at::tensor(tensor.sizes()));
  return integer_in(shape[at::maybe_wrap_dim(axis, tensor.dim())]);
}

SymInt GraphRecorder::integer_in(const Tensor& scalar) {
  return values_.has(scalar) ? SymInt(VariableSize::of(scalar)) : scalar.item<int64_t>();
}

Tensor GraphRecorder::add_node(const char* op, at::TensorList inputs,
                               const OnnxAttributes& attributes, Tensor example) {
  std::vector<GraphValue> values;
  for (const Tensor& input : inputs) values.push_back(value_of(input));
  values_.bind(example, values_.graph().add(op, std::move(values), attributes));
  return example;
}

GraphValue GraphRecorder::value_of(const Tensor& tensor) const {
  const c10::impl::ExcludeDispatchKeyGuard unrecorded(kKey);
  return values_.of(tensor);
}

bool GraphRecorder::varies(const c10::IValue& argument) const {
  if (argument.isList())
    return std::ranges::any_of(argument.toListRef(),
                               [&](const c10::IValue& item) { return varies(item); });
  return argument.isSymInt() || (argument.isTensor() && values_.has(argument.toTensor()));
}

std::vector<GraphValue> GraphRecorder::resolve(c10::IValue& argument) const {
  if (argument.isSymInt()) {
    const Tensor scalar = VariableSize::in(argument.toSymInt().toSymNode());
    argument = scalar.item<int64_t>();
    return {values_.of(scalar)};
  }
  if (!argument.isList())
    return {argument.isTensor() && argument.toTensor().defined() ? values_.of(argument.toTensor())
                                                                 : ""};
  std::vector<GraphValue> values;
  std::vector<int64_t> sizes;
  for (c10::IValue item : argument.toListRef()) {
    values.push_back(resolve(item).front());
    if (item.isInt()) sizes.push_back(item.toInt());
  }
  if (argument.isSymIntList()) argument = sizes;
  return values;
}

void GraphRecorder::record(const c10::OperatorHandle& op, torch::jit::Stack& stack) {
  const c10::FunctionSchema& schema = op.schema();
  const std::span own = std::span(stack).last(schema.arguments().size());
  if (std::ranges::none_of(own, [&](const c10::IValue& argument) { return varies(argument); })) {
    op.callBoxed(stack);
    return;
  }
  const OnnxForm& form = form_of(schema);
  std::vector<std::vector<GraphValue>> values;
  for (c10::IValue& argument : own) values.push_back(resolve(argument));
  const std::vector<c10::IValue> arguments(own.begin(), own.end());
  op.callBoxed(stack);
  const std::vector<Tensor> results = tensors_in(std::span(stack).last(schema.returns().size()));
  const std::vector<GraphValue> outputs = form({values_.graph(), schema.overload_name(), arguments,
                                                std::move(values), results.front(), is_static_});
  for (size_t i = 0; i < results.size(); ++i) values_.bind(results[i], outputs.at(i));
}

}  // namespace goshawk
