#include "goshawk/modeling/layers/layers.h"

#include "goshawk/base/error.h"
#include "goshawk/ops/conv/epilogue.h"
#include "goshawk/ops/norm/fused_norm.h"
#include "goshawk/ops/runtime/accelerator.h"

namespace goshawk {
namespace {

Scope layer_scope(const Scope& scope, const Norm& norm) {
  return norm.kind == Norm::Kind::kNone ? scope : scope / 0;
}

ops::FrozenNorm make_frozen_norm(const Scope& scope, int64_t channels, double epsilon) {
  return {.weight = scope.statistic("weight", {channels}, 1),
          .bias = scope.statistic("bias", {channels}, 0),
          .mean = scope.statistic("running_mean", {channels}, 0),
          .variance = scope.statistic("running_var", {channels}, 1),
          .epsilon = epsilon};
}

}  // namespace

GroupNorm::GroupNorm(const Scope& scope, int64_t channels, const GroupNormOptions& options)
    : groups_(options.groups > 0 ? options.groups : channels / options.channels_per_group),
      epsilon_(options.epsilon),
      weight_(scope.norm_scale(channels)),
      bias_(scope.bias(channels)) {
  const int divisor = options.groups > 0 ? options.groups : options.channels_per_group;
  if (channels % divisor != 0) {
    throw InputError(
        "MODEL.GROUP_NORM.{} is {}, which does not divide the {} channels of {}.\nChoose a number that divides every width.",
        options.groups > 0 ? "NUM_GROUPS" : "DIM_PER_GP", divisor, channels, scope.path());
  }
}

Tensor GroupNorm::operator()(const Tensor& input, bool relu) const {
  if (ops::is_accelerated(input) && input.dim() == 4)
    return ops::fused_group_norm(input, groups_,
                                 {.weight = weight_, .bias = bias_, .epsilon = epsilon_}, relu);
  // In float32, since a GPU would keep the mean in the input's precision. It would change the
  // layout too.
  return ops::Epilogue{.relu =
                           relu}(at::group_norm(widened(input), groups_, weight_, bias_, epsilon_)
                                     .to(input.scalar_type())
                                     .contiguous(input.suggest_memory_format()));
}

Conv::Conv(const Scope& scope, const ConvSpec& spec, const Norm& norm)
    : Conv(layer_scope(scope, norm), spec, scope / 1, norm) {}

Conv::Conv(const Scope& scope, const ConvSpec& spec, const Scope& norm_scope, const Norm& norm)
    : geometry_(spec.geometry),
      weight_(scope.weight({spec.out, spec.in / geometry_.groups, spec.kernel, spec.kernel},
                           spec.init)) {
  if (spec.has_bias && (norm.kind == Norm::Kind::kNone || norm.keeps_bias)) {
    bias_ = scope.bias(spec.out, spec.initial_bias);
  }
  if (norm.kind == Norm::Kind::kFrozenBatch) {
    const bool trains = norm.thaws && !norm_scope.is_frozen();
    if (trains || bias_.defined()) {  // a bias is not folded
      batch_norm_.emplace(
          norm_scope.frozen_if(!trains), spec.out,
          BatchNorm::Options{.epsilon = norm.frozen_epsilon, .levels = norm.levels});
    } else {
      frozen_norm_ = make_frozen_norm(norm_scope, spec.out, norm.frozen_epsilon);
    }
  }
  if (norm.kind == Norm::Kind::kBatch)
    batch_norm_.emplace(norm_scope, spec.out,
                        BatchNorm::Options{.initial_scale = norm.initial_scale});
  if (norm.kind == Norm::Kind::kGroup) group_norm_.emplace(norm_scope, spec.out, norm.group);
}

ops::Weights Conv::weights_for(const Tensor& input) const {
  if (frozen_norm_) return ops::fold_norm(weight_, *frozen_norm_, input);
  return {.weight = weight_, .bias = bias_};
}

Tensor Conv::normalized(const Tensor& output, const ops::Epilogue& epilogue, size_t level) const {
  const bool adds = epilogue.residual.defined();
  Tensor result = output;
  if (batch_norm_) result = (*batch_norm_)(output, epilogue.relu && !adds, level);
  if (group_norm_) result = (*group_norm_)(output, epilogue.relu && !adds);
  if (!adds) return result;
  return ops::is_accelerated(result) ? ops::fused_epilogue(result, {}, epilogue) : epilogue(result);
}

Tensor Conv::apply(const Tensor& input, const ops::Weights& weights,
                   const ops::ConvOptions& geometry, const ops::Epilogue& epilogue) const {
  if (!batch_norm_ && !group_norm_) return ops::conv2d(input, weights, geometry, epilogue);
  return normalized(ops::conv2d(input, weights, geometry), epilogue);
}

Tensor Conv::operator()(const Tensor& input, const ops::Epilogue& epilogue) const {
  return apply(input, weights_for(input), geometry_, epilogue);
}

Tensor Conv::on_patch_map(const Tensor& patches, const ops::Epilogue& epilogue) const {
  ops::Weights pointwise = weights_for(patches);
  pointwise.weight = pointwise.weight.permute({0, 2, 3, 1}).flatten(1).unsqueeze(2).unsqueeze(3);
  const Tensor by_group = patches.permute({0, 2, 3, 1})
                              .unflatten(3, {-1, geometry_.groups, weight_.size(1)})
                              .transpose(3, 4)
                              .flatten(3)
                              .permute({0, 3, 1, 2});
  return apply(by_group, pointwise, {.groups = geometry_.groups}, epilogue);
}

std::vector<Tensor> Conv::on_each(at::TensorList inputs, const ops::Epilogue& epilogue) const {
  const ops::Weights weights = weights_for(inputs.front());
  if (!batch_norm_ && !group_norm_) return ops::conv2d_each(inputs, weights, geometry_, epilogue);
  std::vector<Tensor> outputs = ops::conv2d_each(inputs, weights, geometry_);
  for (size_t level = 0; Tensor& output : outputs) output = normalized(output, epilogue, level++);
  return outputs;
}

Tensor Conv::on_patches(const Tensor& patches) const {
  TORCH_INTERNAL_ASSERT(!frozen_norm_ && !batch_norm_ && !group_norm_ && geometry_.groups == 1);
  return ops::linear(patches, {.weight = weight_.permute({0, 2, 3, 1}).flatten(1), .bias = bias_});
}

ConvStack::ConvStack(const Scope& scope, int count, ConvSpec first, const Norm& norm) {
  const int64_t step = norm.kind == Norm::Kind::kNone ? 2 : 3;
  for (int64_t i = 0; i < count; ++i, first.in = first.out) {
    convs_.emplace_back(scope / (i * step), first, scope / (i * step + 1), norm);
  }
}

std::vector<Tensor> ConvStack::on_each(std::vector<Tensor> inputs) const {
  for (const Conv& conv : convs_) inputs = conv.on_each(inputs, {.relu = true});
  return inputs;
}

Linear::Linear(const Scope& scope, int64_t in, int64_t out, Init init, const Norm& norm)
    : weight_(layer_scope(scope, norm).weight({out, in}, init)) {
  if (norm.kind == Norm::Kind::kGroup) {
    group_norm_.emplace(scope / 1, out, norm.group);
  } else {
    bias_ = scope.bias(out);
  }
}

Linear::Linear(const Scope& scope, int64_t in, Init init, const Tensor& initial_bias)
    : Linear(scope, in, initial_bias.size(0), init) {
  bias_.detach().copy_(initial_bias);
}

Tensor Linear::operator()(const Tensor& input, const ops::Epilogue& epilogue) const {
  const ops::Weights weights{.weight = weight_, .bias = bias_};
  if (!group_norm_) return ops::linear(input, weights, epilogue);
  return epilogue((*group_norm_)(ops::linear(input, weights)));
}

}  // namespace goshawk
