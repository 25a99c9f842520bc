#include "goshawk/structures/parameters.h"

#include <ATen/CPUGeneratorImpl.h>

#include <algorithm>
#include <cmath>

#include "goshawk/base/random.h"

namespace goshawk {
namespace {

at::Tensor initial_value(at::IntArrayRef shape, Init init, uint64_t seed) {
  at::Tensor value = at::empty(shape);
  const auto generator = at::detail::createCPUGenerator(seed);
  const auto per_index_of = [&](int dim) {
    return static_cast<double>(value.select(dim, 0).numel());
  };
  switch (init.kind) {
    case Init::Kind::kConstant:
      return value.fill_(init.value);
    case Init::Kind::kNormal:
      return value.normal_(0, init.value, generator);
    case Init::Kind::kNormalFanOut:
      return value.normal_(0, std::sqrt(2 / per_index_of(1)), generator);
    case Init::Kind::kUniformFanIn:
      break;
  }
  const double bound = std::sqrt(init.value / per_index_of(0));
  return value.uniform_(-bound, bound, generator);
}

}  // namespace

std::vector<Parameter> Parameters::trainable() const {
  std::vector<Parameter> chosen = all_;
  std::erase_if(chosen,
                [](const Parameter& parameter) { return !parameter.value.requires_grad(); });
  return chosen;
}

std::vector<at::Tensor> Parameters::values() const {
  std::vector<at::Tensor> tensors(all_.size());
  std::ranges::transform(all_, tensors.begin(), &Parameter::value);
  return tensors;
}

Scope Scope::operator/(const std::string& name) const {
  Scope inner = wrapper(name);
  if (inner.backbone_prefix_) *inner.backbone_prefix_ += name + ".";
  return inner;
}

Scope Scope::wrapper(const std::string& name) const {
  Scope inner = *this;
  inner.prefix_ += name + ".";
  return inner;
}

Scope Scope::named_as_backbone() const {
  Scope same = *this;
  same.backbone_prefix_ = "";
  return same;
}

void Scope::leave_out() const {
  parameters_->left_out_.push_back(prefix_);
  if (backbone_prefix_) parameters_->left_out_.push_back(*backbone_prefix_);
}

Scope Scope::frozen_if(bool frozen) const {
  Scope same = *this;
  same.frozen_ |= frozen;
  return same;
}

Scope Scope::pretrained(bool value) const {
  Scope same = value && !backbone_prefix_ ? named_as_backbone() : *this;
  same.tags_.pretrained = value;
  return same;
}

Scope Scope::training_only() const {
  Scope same = *this;
  same.tags_.training_only = true;
  return same;
}

Scope Scope::by_keypoint() const {
  Scope same = *this;
  same.tags_.by_keypoint = true;
  return same;
}

Scope Scope::at_depth(int depth) const {
  Scope same = *this;
  same.tags_.depth = depth;
  return same;
}

Scope Scope::by_class(const ClassRows& layout) const {
  Scope same = *this;
  same.tags_.class_rows = layout;
  return same;
}

at::Tensor Scope::weight(at::IntArrayRef shape, Init init) const {
  return learned("weight", shape, init);
}

at::Tensor Scope::norm_scale(int64_t channels, double value) const {
  Scope same = *this;
  same.tags_.kind = Tags::Kind::kNormScale;
  return same.learned("weight", {channels}, Init::constant(value));
}

at::Tensor Scope::bias(int64_t channels, double value) const {
  Scope same = *this;
  same.tags_.kind = Tags::Kind::kBias;
  return same.learned("bias", {channels}, Init::constant(value));
}

at::Tensor Scope::learned(const std::string& name, at::IntArrayRef shape, Init init) const {
  // Weights are laid out like the images, so that no convolution has to convert them.
  const auto layout =
      shape.size() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
  const std::optional<uint64_t>& seed = parameters_->seed_;
  const at::Tensor value =
      seed
          ? initial_value(shape, init, Random(*seed).fork(prefix_ + name).bits()).contiguous(layout)
          : at::empty(shape, at::dtype(at::kFloat).device(parameters_->device_), layout);
  return add(name, value, Parameter::Role::kLearned).requires_grad_(!frozen_);
}

at::Tensor Scope::statistic(const std::string& name, at::IntArrayRef shape, double value) const {
  return add(name, at::full(shape, value, at::kFloat), Parameter::Role::kStatistic);
}

at::Tensor Scope::derived(const std::string& name, const at::Tensor& value) const {
  return add(name, value, Parameter::Role::kDerived);
}

at::Tensor Scope::add(const std::string& name, const at::Tensor& value,
                      Parameter::Role role) const {
  Tags tags = tags_;
  if (backbone_prefix_) tags.backbone_name = *backbone_prefix_ + name;
  parameters_->all_.push_back({.name = prefix_ + name,
                               .value = value.to(parameters_->device_),
                               .role = role,
                               .tags = std::move(tags)});
  return parameters_->all_.back().value;
}

}  // namespace goshawk
