#include "goshawk/modeling/layers/batch_norm.h"
#include "goshawk/ops/norm/channels.h"
#include "goshawk/ops/norm/fused_norm.h"
#include "goshawk/ops/runtime/accelerator.h"

namespace goshawk {
namespace {

thread_local const BatchStatistics::Measuring* measuring = nullptr;

/// The sum over the ranks. Every rank's loss depends on it, so its gradient is a sum as well.
Tensor summed_both_ways(const Tensor& local, Collective& ranks) {
  Tensor total = ranks.sum(local) + (local - local.detach());
  if (total.requires_grad())
    total.register_hook([&ranks](const Tensor& gradient) { return ranks.sum(gradient); });
  return total;
}

ops::BatchNormResult from_channel_sums(const Tensor& input, const ops::NormWeights& weights,
                                       bool relu, Collective& ranks) {
  // In float64, the sums of squares lose nothing to a large mean.
  const Tensor own = ops::channel_sums(input);
  const Tensor pixels = at::full_like(own.slice(0, 0, 1), input.numel() / input.size(1));
  const Tensor sums = summed_both_ways(at::cat({pixels, own}), ranks);
  const Tensor count = sums[0].detach().clamp_min(1);
  const Tensor mean = sums[1] / count;
  const Tensor variance = (sums[2] / count - mean.square()).clamp_min(0);
  const Tensor unbiased = (variance.detach() * count / (count - 1).clamp_min(1))
                              .clamp_min(ops::NormArgs::kLeastVariance);
  const Tensor scale = weights.weight * (variance + weights.epsilon).rsqrt();
  return {.output = ops::scale_channels(input, scale, weights.bias - mean * scale, relu),
          .count = sums[0].detach(),
          .mean = mean.detach().to(at::kFloat),
          .unbiased_variance = unbiased.to(at::kFloat)};
}

}  // namespace

BatchStatistics::Measuring::Measuring(BatchStatistics& into, Collective& ranks)
    : into_(&into), ranks_(&ranks) {
  TORCH_INTERNAL_ASSERT(measuring == nullptr);
  measuring = this;
}

BatchStatistics::Measuring::~Measuring() {
  measuring = nullptr;
}

void BatchStatistics::commit() const {
  for (size_t i = 0; i < running_.size(); ++i)
    running_[i].lerp_(measured_[i], BatchNorm::kMomentum);
}

BatchNorm::BatchNorm(const Scope& scope, int64_t channels, const Options& options)
    : weight_(scope.norm_scale(channels, options.initial_scale)),
      bias_(scope.bias(channels)),
      epsilon_(options.epsilon) {
  for (int level = 0; level < options.levels; ++level) {
    const Scope own = options.levels > 1 ? scope / level : scope;
    running_.push_back({.mean = own.statistic("running_mean", {channels}, 0),
                        .variance = own.statistic("running_var", {channels}, 1)});
  }
}

Tensor BatchNorm::operator()(const Tensor& input, bool relu, size_t level) const {
  const Running& running = running_[level % running_.size()];
  if (measuring == nullptr || !weight_.requires_grad()) {
    const Tensor scale = weight_ * (running.variance + epsilon_).rsqrt();
    return ops::scale_channels(input, scale, bias_ - running.mean * scale, relu);
  }

  const auto normalise = ops::is_accelerated(input) ? ops::fused_batch_norm : from_channel_sums;
  auto [output, count, mean, variance] = normalise(
      input, {.weight = weight_, .bias = bias_, .epsilon = epsilon_}, relu, *measuring->ranks_);
  if (input.numel() == 0) {  // perhaps on every rank
    mean = at::where(count > 0, mean, running.mean);
    variance = at::where(count > 0, variance, running.variance);
  }
  BatchStatistics& noted = *measuring->into_;
  noted.running_.insert(noted.running_.end(), {running.mean, running.variance});
  noted.measured_.insert(noted.measured_.end(), {mean, variance});
  return output;
}

}  // namespace goshawk
