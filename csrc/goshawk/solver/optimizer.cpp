#include "goshawk/solver/optimizer.h"

#include <cmath>

namespace goshawk {
namespace {

/// With momentum; the decay is part of the gradient.
class Sgd final : public Optimizer {
 public:
  Sgd(const Parameters& parameters, const OptimizerOptions& options)
      : Optimizer(parameters, options, {"momentum"}), momentum_(options.momentum) {}

 private:
  void apply(const Slot& slot, const at::Tensor& gradient, double rate,
             int64_t /*update*/) const override {
    at::Tensor velocity = slot.averages[0];
    at::add_out(velocity, gradient, velocity, momentum_);
    if (slot.decay != 0) velocity.add_(slot.value, slot.decay);
    slot.value.add_(velocity, -rate);
  }

  double momentum_;
};

/// Adam, with the decay applied apart from the gradient.
class AdamW final : public Optimizer {
 public:
  AdamW(const Parameters& parameters, const OptimizerOptions& options)
      : Optimizer(parameters, options, {"mean", "square"}),
        betas_(options.adam_betas),
        epsilon_(options.adam_epsilon) {}

 private:
  void apply(const Slot& slot, const at::Tensor& gradient, double rate,
             int64_t update) const override {
    const at::Tensor& mean = slot.averages[0].lerp_(gradient, 1 - betas_[0]);
    const at::Tensor& square =
        slot.averages[1].mul_(betas_[1]).addcmul_(gradient, gradient, 1 - betas_[1]);
    const auto filled = [&](double beta) { return 1 - std::pow(beta, update); };
    const at::Tensor scale = square.div(filled(betas_[1])).sqrt_().add_(epsilon_);
    slot.value.mul_(1 - rate * slot.decay).addcdiv_(mean, scale, -rate / filled(betas_[0]));
  }

  std::vector<double> betas_;
  double epsilon_;
};

}  // namespace

Optimizer::Optimizer(const Parameters& parameters, const OptimizerOptions& options,
                     std::vector<std::string> average_kinds)
    : max_gradient_norm_(options.max_gradient_norm), average_kinds_(std::move(average_kinds)) {
  for (const Parameter& parameter : parameters.trainable()) {
    const bool bias = parameter.name.ends_with("bias");
    slots_.push_back({.name = parameter.name,
                      .value = parameter.value,
                      .rate_factor = bias ? options.bias_rate_factor : 1,
                      .decay = bias ? options.bias_weight_decay : options.weight_decay});
    for (size_t i = 0; i < average_kinds_.size(); ++i)
      slots_.back().averages.push_back(at::zeros_like(parameter.value));
  }
}

void Optimizer::step(double rate, int64_t update) {
  const at::NoGradGuard no_gradient;
  for (const Slot& slot : slots_) {
    const at::Tensor gradient = std::exchange(slot.value.mutable_grad(), at::Tensor());
    apply(slot, gradient.defined() ? gradient : at::zeros_like(slot.value), rate * slot.rate_factor,
          update);
  }
}

std::vector<at::Tensor> Optimizer::gradients() const {
  std::vector<at::Tensor> defined;
  for (const Slot& slot : slots_) {
    if (slot.value.grad().defined()) defined.push_back(slot.value.grad());
  }
  return defined;
}

at::Tensor Optimizer::gradient_norm() const {
  return at::stack(at::_foreach_norm(gradients())).norm();
}

void Optimizer::clip_gradients(double norm) const {
  if (max_gradient_norm_ > 0 && norm > max_gradient_norm_)
    at::_foreach_mul_(gradients(), max_gradient_norm_ / norm);
}

void Optimizer::drop_gradients() const {
  for (const Slot& slot : slots_) slot.value.mutable_grad().reset();
}

NamedTensors Optimizer::state() const {
  NamedTensors state;
  for (const Slot& slot : slots_) {
    for (size_t i = 0; i < average_kinds_.size(); ++i)
      state[average_kinds_[i] + "/" + slot.name] = slot.averages[i];
  }
  return state;
}

std::unique_ptr<Optimizer> build_optimizer(const Parameters& parameters,
                                           const OptimizerOptions& options) {
  if (options.name == "AdamW") return std::make_unique<AdamW>(parameters, options);
  return std::make_unique<Sgd>(parameters, options);
}

}  // namespace goshawk
