#include "goshawk/solver/optimizer.h"

#include <cmath>

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"
#include "goshawk/ops/runtime/accelerator.h"

namespace goshawk {
namespace {

/// A name's longer starts sort after its shorter ones.
double lr_factor_of(const Parameter& parameter, const OptimizerOptions& options) {
  double factor = 1;
  for (const auto& [start, text] : options.lr_factors) {
    if (parameter.name.starts_with(start)) factor = parse_real(text).value_or(1);
  }
  factor *= std::pow(options.layer_decay, parameter.tags.depth);
  return parameter.tags.kind == Tags::Kind::kBias ? factor * options.bias_lr_factor : factor;
}

double decay_of(const Parameter& parameter, const OptimizerOptions& options) {
  if (parameter.tags.kind == Tags::Kind::kBias) return options.bias_weight_decay;
  return options.decays_norms || parameter.tags.kind == Tags::Kind::kWeight ? options.weight_decay
                                                                            : 0;
}

void require_named_tensors(const Parameters& parameters, const NameMap& lr_factors) {
  std::vector<std::string> parts;
  for (const Parameter& parameter : parameters.all()) {
    const std::string part = parameter.name.substr(0, parameter.name.find('.'));
    if (std::ranges::count(parts, part) == 0) parts.push_back(part);
  }
  for (const auto& [start, factor] : lr_factors) {
    if (std::ranges::any_of(parameters.all(),
                            [&](const Parameter& one) { return one.name.starts_with(start); }))
      continue;
    throw InputError(
        "SOLVER.LR_FACTORS has \"{}\", and no tensor's name starts so.\nThey start with {}.",
        excerpt(start), listed(parts));
  }
}

/// With momentum; the decay is part of the gradient.
class Sgd final : public Optimizer {
 public:
  Sgd(const Parameters& parameters, const OptimizerOptions& options)
      : Optimizer(parameters, options, {"momentum"}), momentum_(options.momentum) {}

 private:
  void apply(const Slot& slot, const at::Tensor& gradient, double lr,
             int64_t /*iteration*/) const override {
    at::Tensor velocity = slot.averages[0];
    at::add_out(velocity, gradient, velocity, momentum_);
    if (slot.decay != 0) velocity.add_(slot.value, slot.decay);
    slot.value.add_(velocity, -lr);
  }

  ops::StepRule rule(int64_t /*iteration*/) const override {
    return {.momentum = static_cast<float>(momentum_)};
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
  void apply(const Slot& slot, const at::Tensor& gradient, double lr,
             int64_t iteration) const override {
    const at::Tensor& mean = slot.averages[0].lerp_(gradient, 1 - betas_[0]);
    const at::Tensor& square =
        slot.averages[1].mul_(betas_[1]).addcmul_(gradient, gradient, 1 - betas_[1]);
    const auto bias_correction = [&](double beta) { return 1 - std::pow(beta, iteration); };
    const at::Tensor scale = square.div(bias_correction(betas_[1])).sqrt_().add_(epsilon_);
    slot.value.mul_(1 - lr * slot.decay).addcdiv_(mean, scale, -lr / bias_correction(betas_[0]));
  }

  ops::StepRule rule(int64_t iteration) const override {
    return {.adam = true,
            .one_minus_beta1 = static_cast<float>(1 - betas_[0]),
            .one_minus_beta2 = static_cast<float>(1 - betas_[1]),
            .bias_correction1 = static_cast<float>(1 - std::pow(betas_[0], iteration)),
            .bias_correction2 = static_cast<float>(1 - std::pow(betas_[1], iteration)),
            .epsilon = static_cast<float>(epsilon_)};
  }

  std::vector<double> betas_;
  double epsilon_;
};

}  // namespace

Optimizer::Optimizer(const Parameters& parameters, const OptimizerOptions& options,
                     std::vector<std::string> average_kinds)
    : max_gradient_norm_(options.max_gradient_norm), average_kinds_(std::move(average_kinds)) {
  require_named_tensors(parameters, options.lr_factors);
  for (const Parameter& parameter : parameters.trainable()) {
    slots_.push_back({.name = parameter.name,
                      .value = parameter.value,
                      .lr_factor = lr_factor_of(parameter, options),
                      .decay = decay_of(parameter, options)});
    for (size_t i = 0; i < average_kinds_.size(); ++i)
      slots_.back().averages.push_back(at::zeros_like(parameter.value));
  }
}

void Optimizer::step(double lr, int64_t iteration, const at::Tensor& norm, double loss_scale) {
  const at::NoGradGuard no_gradient;
  if (ops::accelerator_of(norm.device()) != nullptr) {
    step_fused(lr, iteration, norm, loss_scale);
  } else {
    step_plain(lr, iteration, norm.item<double>(), loss_scale);
  }
  drop_gradients();
}

void Optimizer::step_plain(double lr, int64_t iteration, double norm, double loss_scale) const {
  if (!std::isfinite(norm)) return;
  const bool clips = max_gradient_norm_ > 0 && norm > max_gradient_norm_;
  const double factor = (clips ? max_gradient_norm_ / norm : 1) / loss_scale;
  for (const Slot& slot : slots_) {
    const at::Tensor gradient =
        slot.value.grad().defined() ? slot.value.grad() : at::zeros_like(slot.value);
    apply(slot, factor == 1 ? gradient : gradient.mul_(factor), lr * slot.lr_factor, iteration);
  }
}

void Optimizer::step_fused(double lr, int64_t iteration, const at::Tensor& norm,
                           double loss_scale) const {
  ops::StepArgs args{.norm = norm.const_data_ptr<float>(), .rule = rule(iteration)};
  args.rule.loss_scale = static_cast<float>(loss_scale);
  args.rule.max_norm = static_cast<float>(max_gradient_norm_);
  for (const Slot& slot : slots_) {
    // The kernel pairs elements by address. Autograd lays a gradient out like its parameter.
    at::Tensor& gradient = slot.value.mutable_grad();
    const auto layout = slot.value.suggest_memory_format();
    if (gradient.defined()) gradient = gradient.contiguous(layout);
    args.tensors[args.count++] = {
        .value = slot.value.data_ptr<float>(),
        .gradient = gradient.defined() ? gradient.const_data_ptr<float>() : nullptr,
        .first = slot.averages.front().data_ptr<float>(),
        .second = slot.averages.back().data_ptr<float>(),
        .size = slot.value.numel(),
        .learning_rate = static_cast<float>(lr * slot.lr_factor),
        .decay = static_cast<float>(slot.decay)};
    if (args.count < ops::StepArgs::kMaxTensors && &slot != &slots_.back()) continue;
    ops::launch(args, {norm, slot.value});
    args.count = 0;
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
  const std::vector<at::Tensor> all = gradients();
  if (all.empty()) return at::zeros({}, slots_.front().value.options());
  return at::stack(at::_foreach_norm(all)).norm();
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
