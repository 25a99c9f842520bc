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

struct Parameter {
  enum class Role {
    kLearned,    // trained, unless its stage is frozen
    kStatistic,  // part of the weights, but has no gradient
    kDerived,    // follows from the config; saved for the older frameworks, which expect it
  };

  std::string name;
  at::Tensor value;
  Role role = Role::kLearned;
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

 private:
  friend class Scope;

  at::Device device_;
  std::optional<uint64_t> seed_;
  std::vector<Parameter> all_;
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
};

/// A prefix under which layers make their tensors: `(scope / "stem" / "conv1").learned("weight",
/// ...)`.
class Scope {
 public:
  explicit Scope(Parameters& parameters) : parameters_(&parameters) {}

  Scope operator/(const std::string& name) const;
  Scope operator/(int64_t index) const { return *this / std::to_string(index); }

  /// The same scope, in which nothing trains if `frozen`.
  Scope frozen_if(bool frozen) const;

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
  bool frozen_ = false;
};

}  // namespace goshawk
