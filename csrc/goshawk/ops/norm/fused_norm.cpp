#include "goshawk/ops/norm/fused_norm.h"

#include <torch/csrc/autograd/custom_function.h>
#include "goshawk/ops/runtime/accelerator.h"

namespace goshawk::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

/// What both passes need to know about a call.
struct Call : torch::CustomClassHolder {
  NormArgs settings{};
  Collective* ranks = nullptr;  // of batch norm
  Tensor statistics;

  struct Pass {
    Tensor output;
    Tensor own_sums;  // [sets, kSums, C], of this rank
  };

  /// The backward pass, if there is a `gradient`.
  Pass run(const Tensor& input, const Tensor& weight, const Tensor& bias,
           const Tensor& gradient) const {
    const auto [sets, pixels, strips, channels, element] = settings.columns;
    const Tensor partial_sums =
        at::empty({sets, strips, NormArgs::kSums, channels}, input.options().dtype(at::kDouble));
    const Tensor corrections = at::empty({sets, 2, channels}, statistics.options());
    const Tensor output = at::empty(input.sizes(), input.options(), kChannelsLast);
    NormArgs args = settings;
    args.backward = gradient.defined();
    args.input = input.const_data_ptr();
    args.gradient = args.backward ? gradient.const_data_ptr() : nullptr;
    args.output = output.data_ptr();
    args.weight = weight.const_data_ptr<float>();
    args.bias = bias.const_data_ptr<float>();
    args.partial_sums = partial_sums.data_ptr<double>();
    args.statistics = statistics.data_ptr<float>();
    args.corrections = corrections.data_ptr<float>();
    const auto take = [&](NormArgs::Step step) {
      args.step = step;
      launch(args, {input, weight, bias, gradient});
    };

    take(NormArgs::Step::kSum);
    const Tensor own_sums = partial_sums.sum(1);
    const Tensor sums = (ranks != nullptr ? ranks->sum(own_sums) : own_sums).contiguous();
    args.sums = sums.const_data_ptr<double>();
    take(NormArgs::Step::kCombine);
    take(NormArgs::Step::kApply);
    return {.output = output, .own_sums = own_sums};
  }
};

struct FusedNorm : torch::autograd::Function<FusedNorm> {
  static Tensor forward(AutogradContext* context, const Tensor& input, const Tensor& weight,
                        const Tensor& bias, const c10::intrusive_ptr<Call>& call) {
    context->save_for_backward({input, weight, bias});
    context->saved_data["call"] = c10::IValue::make_capsule(call);
    return call->run(input, weight, bias, {}).output;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const auto [of_input, sums] =
        c10::static_intrusive_pointer_cast<Call>(context->saved_data["call"].toCapsule())
            ->run(saved[0], saved[1], saved[2], gradients.front().contiguous(kChannelsLast));
    const Tensor totals = sums.sum(0, /*keepdim=*/false, at::kFloat);
    return {of_input, totals[2], totals[1], Tensor()};
  }
};

BatchNormResult normalise(const Tensor& features, int64_t sets, int64_t groups,
                          const NormWeights& weights, bool relu, Collective* ranks) {
  TORCH_CHECK(features.dim() == 4 && weights.weight.numel() == features.size(1) &&
                  weights.bias.numel() == features.size(1) && features.size(1) % groups == 0,
              "fused_norm: features ", features.sizes(), " do not fit a weight of ",
              weights.weight.sizes(), " in ", groups, " groups");
  const int64_t channels = features.size(1);
  const auto call = c10::make_intrusive<Call>();
  call->settings = {.columns = Columns::of(sets, features.numel() / channels / sets, channels,
                                           element_of(features)),
                    .group = static_cast<int>(channels / groups),
                    .epsilon = static_cast<float>(weights.epsilon),
                    .relu = relu};
  call->ranks = ranks;
  call->statistics = at::empty({sets, NormArgs::kStatistics, channels}, weights.weight.options());
  return {.output = FusedNorm::apply(features.contiguous(kChannelsLast), weights.weight,
                                     weights.bias, call),
          .count = call->statistics[0][NormArgs::kCount],
          .mean = call->statistics[0][NormArgs::kMean],
          .unbiased_variance = call->statistics[0][NormArgs::kUnbiasedVariance]};
}

}  // namespace

BatchNormResult fused_batch_norm(const Tensor& features, const NormWeights& weights, bool relu,
                                 Collective& ranks) {
  return normalise(features, 1, features.size(1), weights, relu, &ranks);
}

Tensor fused_group_norm(const Tensor& features, int64_t groups, const NormWeights& weights,
                        bool relu) {
  return normalise(features, std::max<int64_t>(features.size(0), 1), groups, weights, relu, nullptr)
      .output;
}

}  // namespace goshawk::ops
