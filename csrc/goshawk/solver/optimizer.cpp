#include "goshawk/solver/optimizer.h"

#include <cmath>

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"
#include "goshawk/ops/runtime/accelerator.h"
#include "goshawk/ops/runtime/floats_of.h"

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

/// SGD's decay is part of the gradient, and AdamW's is applied apart from it.
ops::StepRule rule_of(const OptimizerOptions& options, int64_t iteration, double loss_scale) {
  ops::StepRule rule{.adam = options.name == "AdamW",
                     .momentum = static_cast<float>(options.momentum),
                     .loss_scale = static_cast<float>(loss_scale),
                     .max_norm = static_cast<float>(options.max_gradient_norm)};
  if (!rule.adam) return rule;
  const std::vector<double>& betas = options.adam_betas;
  rule.one_minus_beta1 = static_cast<float>(1 - betas[0]);
  rule.one_minus_beta2 = static_cast<float>(1 - betas[1]);
  rule.bias_correction1 = static_cast<float>(1 - std::pow(betas[0], iteration));
  rule.bias_correction2 = static_cast<float>(1 - std::pow(betas[1], iteration));
  rule.epsilon = static_cast<float>(options.adam_epsilon);
  return rule;
}

}  // namespace

Optimizer::Optimizer(const Parameters& parameters, const OptimizerOptions& options)
    : options_(options),
      average_kinds_(options.name == "AdamW" ? std::vector<std::string>{"mean", "square"}
                                             : std::vector<std::string>{"momentum"}) {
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
  ops::StepArgs args{.norm = norm.const_data_ptr<float>(),
                     .rule = rule_of(options_, iteration, loss_scale)};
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
    norm.is_cpu() ? ops::optimizer_step_cpu(args) : ops::launch(args, {norm, slot.value});
    args.count = 0;
  }
  drop_gradients();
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
  if (!ops::is_cpu_float(all.front())) return at::stack(at::_foreach_norm(all)).norm();
  double squares = 0;
  for (const at::Tensor& gradient : all) {
    const at::Tensor dense = gradient.contiguous(gradient.suggest_memory_format());
    squares += ops::sum_of_squares_cpu(ops::floats_of(dense), dense.numel());
  }
  return at::scalar_tensor(std::sqrt(squares), at::kFloat);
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
  return std::make_unique<Optimizer>(parameters, options);
}

}  // namespace goshawk
