#include <algorithm>
#include <numeric>
#include "goshawk/ops/attention/deformable_attention_args.h"
#include "goshawk/ops/runtime/parallel.h"

namespace goshawk::ops {
namespace {

void attend(const AttentionArgs& args, int64_t row) {
  float* const result = args.result + row * args.channels;
  std::fill_n(result, args.channels, 0);
  for (int64_t index = row * args.samples_of_row(); index < (row + 1) * args.samples_of_row();
       ++index) {
    const AttentionSample sample(args, index);
    for (int which = 0; which < 4; ++which) {
      const auto corner = sample.corner(which);
      if (!corner.inside) continue;
      const float weight = args.weights[index] * corner.weight;
      const float* const values = args.values + corner.cell;
      for (int channel = 0; channel < args.channels; ++channel)
        result[channel] += weight * values[channel];
    }
  }
}

void attend_backward(const AttentionArgs& args, int64_t row) {
  const float* const of_result = args.result + row * args.channels;
  for (int64_t index = row * args.samples_of_row(); index < (row + 1) * args.samples_of_row();
       ++index) {
    const AttentionSample sample(args, index);
    AttentionGradients gradients;
    for (int which = 0; which < 4; ++which) {
      const auto corner = sample.corner(which);
      if (!corner.inside) continue;
      const float weight = args.weights[index] * corner.weight;
      float* const of_values = args.value_gradient + corner.cell;
      for (int channel = 0; channel < args.channels; ++channel)
        of_values[channel] += weight * of_result[channel];
      gradients.add(corner, std::transform_reduce(of_result, of_result + args.channels,
                                                  args.values + corner.cell, 0.0F));
    }
    gradients.store(args, index);
  }
}

}  // namespace

// One task has all the cells of a head in an image, so no sum depends on the number of threads.
void deformable_attention_cpu(const AttentionArgs& args) {
  const auto pass = args.value_gradient == nullptr ? attend : attend_backward;
  for_each_task(args.images * args.heads, [&](int64_t task) {
    for (int64_t query = 0; query < args.queries; ++query)
      pass(args, (task / args.heads * args.queries + query) * args.heads + task % args.heads);
  });
}

}  // namespace goshawk::ops
