#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include "goshawk/export/op_call.h"

namespace goshawk {

/// While one lives, each ATen op on this thread that depends on the graph's input also adds its
/// ONNX form to the graph. An op on constants alone just runs, which folds it.
class GraphRecorder final : public Recorder {
 public:
  /// Keeps a pointer to `graph`, whose input `example` stands for.
  GraphRecorder(Graph& graph, const at::Tensor& example, bool is_static, int64_t labels);

  bool is_static() const override { return is_static_; }
  int64_t labels() const override { return labels_; }
  SymInt length_of(const at::Tensor& tensor, int64_t axis) override;
  SymInt integer_in(const at::Tensor& scalar) override;
  at::Tensor add_node(const char* op, at::TensorList inputs, const OnnxAttributes& attributes,
                      at::Tensor example) override;

  GraphValue value_of(const at::Tensor& tensor) const;

  /// The dispatcher calls it. Throws InputError for an op that has no ONNX form.
  void record(const c10::OperatorHandle& op, torch::jit::Stack& stack);

 private:
  bool varies(const c10::IValue& argument) const;
  /// The graph's values in an argument, whose variable sizes become those of the example.
  std::vector<GraphValue> resolve(c10::IValue& argument) const;

  TensorValues values_;
  bool is_static_;
  int64_t labels_;
  c10::impl::IncludeDispatchKeyGuard recording_;
};

}  // namespace goshawk
