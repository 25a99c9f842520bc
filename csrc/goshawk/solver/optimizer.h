#pragma once

#include <memory>

#include "goshawk/config/options.h"

#include "goshawk/structures/parameters.h"

namespace goshawk {

/// Applies gradients to the trainable parameters, by SGD with momentum or by AdamW.
class Optimizer {
 public:
  Optimizer(const Parameters& parameters, const OptimizerOptions& options);

  /// Makes step number `iteration`, counted from 1, and drops the gradients. A parameter that has
  /// none is updated as if its gradient were zero. The gradients are divided by `loss_scale`,
  /// after which their norm is `norm`, and are clipped as the options say. If `norm`, a scalar on
  /// the device, is not finite, nothing changes. All that is one pass over each tensor.
  void step(double lr, int64_t iteration, const at::Tensor& norm, double loss_scale = 1);
  void step(double lr, int64_t iteration) { step(lr, iteration, gradient_norm()); }

  /// A scalar on the device: the norm of all gradients as one vector. It is not finite if any of
  /// them is not, or is too large to square.
  at::Tensor gradient_norm() const;

  void drop_gradients() const;

  /// Handles to the running averages, each named "<kind>/<parameter>".
  NamedTensors state() const;

 private:
  /// One parameter, with its own settings and a running average of each kind.
  struct Slot {
    std::string name;
    at::Tensor value;
    double lr_factor;
    double decay;
    std::vector<at::Tensor> averages;
  };

  std::vector<at::Tensor> gradients() const;

  OptimizerOptions options_;
  std::vector<std::string> average_kinds_;
  std::vector<Slot> slots_;
};

std::unique_ptr<Optimizer> build_optimizer(const Parameters& parameters,
                                           const OptimizerOptions& options);

}  // namespace goshawk
