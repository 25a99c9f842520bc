#pragma once

#include <ATen/ATen.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace goshawk {

/// Tensors as a file holds them.
using NamedTensors = std::map<std::string, at::Tensor>;

/// The size of a tensor's first axis; 0 if there is no such tensor.
inline int64_t rows_of(const NamedTensors& tensors, const std::string& name) {
  const auto found = tensors.find(name);
  return found == tensors.end() || found->second.dim() == 0 ? 0 : found->second.size(0);
}

/// How the first axis of a tensor is laid out by class: [groups, labels, rows].
struct ClassRows {
  int64_t groups = 1;  // such as the anchors of a cell
  int64_t rows = 1;    // such as the four deltas of a box
  bool has_background = true;
};

/// What loading and training must know of a tensor. It is said where the tensor is made, so that no
/// other module needs a list of names.
struct Tags {
  /// It decides the weight decay, and whether BIAS_LR_FACTOR applies.
  enum class Kind { kWeight, kBias, kNormScale };

  Kind kind = Kind::kWeight;
  bool pretrained = false;     // of the backbone: weights to start from must have it
  bool training_only = false;  // a trained model may come without it
  bool by_keypoint = false;    // its shape depends on the number of keypoints
  int depth = 0;               // layers between it and the backbone's output, for layer-wise decay
  std::optional<ClassRows> class_rows;
  std::string backbone_name;  // its name within a plain backbone, if that has such a tensor
};

struct Parameter {
  enum class Role {
    kLearned,    // trained, unless its stage is frozen
    kStatistic,  // part of the weights, but has no gradient
    kDerived,    // follows from the config; saved because maskrcnn-benchmark expects it
  };

  std::string name;
  at::Tensor value;
  Role role = Role::kLearned;
  Tags tags;
};

/// Owns the tensors of a model, in the order and under the names of maskrcnn-benchmark. Layers
/// keep handles to them, so loading and optimising change them in place.
class Parameters {
 public:
  /// With no seed, the learned tensors are left unset, and all of them must then be loaded.
  Parameters(at::Device device, std::optional<uint64_t> seed) : device_(device), seed_(seed) {}

  const std::vector<Parameter>& all() const { return all_; }
  at::Device device() const { return device_; }
  std::vector<Parameter> trainable() const;
  std::vector<at::Tensor> values() const;
  /// Prefixes of tensors that a file may hold for parts that this model leaves out.
  const std::vector<std::string>& left_out() const { return left_out_; }

 private:
  friend class Scope;

  at::Device device_;
  std::optional<uint64_t> seed_;
  std::vector<Parameter> all_;
  std::vector<std::string> left_out_;
};

/// How a parameter starts. The numbers depend only on the seed and the parameter's name.
struct Init {
  enum class Kind {
    kConstant,
    kNormal,        // deviation `value`
    kUniformFanIn,  // within ±√(`value` / fan in)
    kNormalFanOut,  // deviation √(2 / (shape[0] · kernel area))
  };

  Kind kind = Kind::kUniformFanIn;
  double value = 3;

  static Init constant(double value) { return {.kind = Kind::kConstant, .value = value}; }
  static Init normal(double deviation) { return {.kind = Kind::kNormal, .value = deviation}; }
  static Init uniform_fan_in(double reach = 3) {
    return {.kind = Kind::kUniformFanIn, .value = reach};
  }
  static Init normal_fan_out() { return {.kind = Kind::kNormalFanOut}; }
  /// Glorot and Bengio's.
  static Init xavier(int64_t in, int64_t out) {
    return uniform_fan_in(6.0 * static_cast<double>(in) / static_cast<double>(in + out));
  }
};

/// A prefix under which layers make their tensors: `(scope / "stem" / "conv1").weight(...)`.
class Scope {
 public:
  explicit Scope(Parameters& parameters) : parameters_(&parameters) {}

  Scope operator/(const std::string& name) const;
  Scope operator/(int64_t index) const { return *this / std::to_string(index); }

  /// The same scope, in which nothing trains if `frozen`.
  Scope frozen_if(bool frozen) const;
  bool is_frozen() const { return frozen_; }
  /// The same scope, whose tensors get that one of their Tags.
  Scope pretrained(bool value = true) const;
  Scope training_only() const;
  Scope by_keypoint() const;
  Scope at_depth(int depth) const;
  Scope by_class(const ClassRows& layout) const;

  /// The same scope, under which tensors have the names that they have in a plain backbone. It is
  /// for a part of one that is put to another use; `pretrained` implies it.
  Scope named_as_backbone() const;
  /// As `/`, for a level of names that a plain backbone does not have.
  Scope wrapper(const std::string& name) const;
  /// Says that a file's tensors under this scope are of no use, unless the model makes them.
  void leave_out() const;

  /// Each of these three makes the learned tensor "weight" or "bias".
  at::Tensor weight(at::IntArrayRef shape, Init init) const;
  at::Tensor norm_scale(int64_t channels, double value = 1) const;
  at::Tensor bias(int64_t channels, double value = 0) const;
  /// Any other learned tensor.
  at::Tensor learned(const std::string& name, at::IntArrayRef shape, Init init) const;
  at::Tensor statistic(const std::string& name, at::IntArrayRef shape, double value) const;
  at::Tensor derived(const std::string& name, const at::Tensor& value) const;

  const Parameters& parameters() const { return *parameters_; }

  /// "backbone.body.stem"
  std::string path() const { return prefix_.substr(0, prefix_.size() - 1); }

 private:
  at::Tensor add(const std::string& name, const at::Tensor& value, Parameter::Role role) const;

  Parameters* parameters_;
  std::string prefix_;
  std::optional<std::string> backbone_prefix_;
  bool frozen_ = false;
  Tags tags_;
};

}  // namespace goshawk
