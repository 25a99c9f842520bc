#pragma once

#include <ATen/ATen.h>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace goshawk {

// A forward pass is exported by recording its ops. A size that depends on the input must then stay
// a variable, so model code takes it from `length_of` and hands it to ATen's `_symint` functions.
// Outside a recording, such a SymInt is a plain number.

using c10::SymInt;

using OnnxAttributes =
    std::map<std::string, std::variant<int64_t, float, std::string, std::vector<int64_t>>>;

/// export/ has the one that makes an ONNX graph. While it lives, it records its thread's ops.
class Recorder {
 public:
  Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  virtual ~Recorder();

  /// That of this thread, or null.
  static Recorder* active();

  /// Whether no size may depend on the input's, or on its values.
  virtual bool is_static() const = 0;
  /// How many labels the model has.
  virtual int64_t labels() const = 0;
  virtual SymInt length_of(const at::Tensor& tensor, int64_t axis) = 0;
  virtual SymInt integer_in(const at::Tensor& scalar) = 0;
  /// Adds an ONNX operator that ATen lacks. `example` stands for its result, and is returned.
  virtual at::Tensor add_node(const char* op, at::TensorList inputs,
                              const OnnxAttributes& attributes, at::Tensor example) = 0;
};

inline bool is_recording() {
  return Recorder::active() != nullptr;
}

SymInt length_of(const at::Tensor& tensor, int64_t axis);

/// The value of an int64 scalar.
SymInt integer_in(const at::Tensor& scalar);

/// The largest of `counts`, which is read from the device. In a recording it is at least 1, and it
/// is `bound` if sizes are static.
SymInt largest_of(const at::Tensor& counts, const SymInt& bound);

}  // namespace goshawk
