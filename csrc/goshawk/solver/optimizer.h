#pragma once

#include <memory>

#include "goshawk/config/options.h"
#include "goshawk/structures/parameters.h"

namespace goshawk {

/// Applies gradients to the trainable parameters.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// Makes update number `update`, counted from 1, and drops the gradients. A parameter that has
  /// none is updated as if its gradient were zero.
  void step(double rate, int64_t update);

  /// A scalar on the device: the length of all gradients as one vector. It is not finite if any of
  /// them is not, or is too large to square.
  at::Tensor gradient_norm() const;

  /// Scales the gradients, whose length is `norm`, down to the options' limit if they are above it.
  void clip_gradients(double norm) const;

  void drop_gradients() const;

  /// Handles to the running averages, each named "<kind>/<parameter>".
  NamedTensors state() const;

 protected:
  /// One parameter, with its own settings and a running average of each kind.
  struct Slot {
    std::string name;
    at::Tensor value;
    double rate_factor;
    double decay;
    std::vector<at::Tensor> averages;
  };

  Optimizer(const Parameters& parameters, const OptimizerOptions& options,
            std::vector<std::string> average_kinds);

 private:
  virtual void apply(const Slot& slot, const at::Tensor& gradient, double rate,
                     int64_t update) const = 0;

  std::vector<at::Tensor> gradients() const;

  double max_gradient_norm_;
  std::vector<std::string> average_kinds_;
  std::vector<Slot> slots_;
};

std::unique_ptr<Optimizer> build_optimizer(const Parameters& parameters,
                                           const OptimizerOptions& options);

}  // namespace goshawk
