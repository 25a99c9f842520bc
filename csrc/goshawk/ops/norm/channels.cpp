#include "goshawk/ops/norm/channels.h"

#include <torch/csrc/autograd/custom_function.h>

#include "goshawk/ops/runtime/cpu_allocator.h"
#include "goshawk/ops/runtime/floats_of.h"
#include "goshawk/ops/runtime/parallel.h"

namespace goshawk::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

Tensor channels_last(const Tensor& features) {
  return features.contiguous(at::MemoryFormat::ChannelsLast);
}

Chunks chunks_of(const Tensor& features) {
  constexpr int64_t kChunkPixels = 512;
  return {features.numel() / features.size(1), kChunkPixels};
}

/// Calls `visit(chunk, first)` with the index of each pixel's first element.
template <class Visit>
void for_each_pixel(const Tensor& features, const Visit& visit) {
  const Chunks chunks = chunks_of(features);
  const int64_t channels = features.size(1);
  for_each_task(chunks.count(), [&](int64_t chunk) {
    const int64_t end = chunks.first(chunk + 1);
    for (int64_t pixel = chunks.first(chunk); pixel < end; ++pixel) visit(chunk, pixel * channels);
  });
}

template <class Value>
Tensor zeros_by_chunk(const Tensor& features) {
  return at::zeros({chunks_of(features).count(), 2, features.size(1)},
                   c10::CppTypeToScalarType<Value>::value);
}

template <class Value>
Tensor total_of(const Tensor& by_chunk) {
  Tensor total = at::zeros(by_chunk.sizes().slice(1), at::kDouble);
  auto* const sums = total.data_ptr<double>();
  const auto* values = by_chunk.const_data_ptr<Value>();
  for (int64_t chunk = 0, count = total.numel(); chunk < by_chunk.size(0); ++chunk) {
    for (int64_t i = 0; i < count; ++i) sums[i] += *values++;
  }
  return total;
}

Tensor scaled(const Tensor& features, const Tensor& scale, const Tensor& shift, bool relu) {
  Tensor result = pooled_floats(features.sizes(), at::MemoryFormat::ChannelsLast);
  const int64_t channels = features.size(1);
  const float least = relu ? 0 : -std::numeric_limits<float>::infinity();
  for_each_pixel(features,
                 [=, in = features.const_data_ptr<float>(), out = result.data_ptr<float>(),
                  scales = scale.const_data_ptr<float>(),
                  shifts = shift.const_data_ptr<float>()](int64_t /*chunk*/, int64_t first) {
                   const float floor = least;  // a copy that the stores cannot alias
                   for (int64_t i = 0; i < channels; ++i)
                     out[first + i] = std::max(in[first + i] * scales[i] + shifts[i], floor);
                 });
  return result;
}

struct ChannelSums : torch::autograd::Function<ChannelSums> {
  static Tensor forward(AutogradContext* context, const Tensor& features) {
    context->save_for_backward({features});
    const Tensor by_chunk = zeros_by_chunk<double>(features);
    const int64_t channels = features.size(1);
    for_each_pixel(features, [=, in = features.const_data_ptr<float>(),
                              all = by_chunk.data_ptr<double>()](int64_t chunk, int64_t first) {
      double* const sums = all + 2 * chunk * channels;
      for (int64_t i = 0; i < channels; ++i) {
        const double value = in[first + i];
        sums[i] += value;
        sums[channels + i] += value * value;
      }
    });
    return total_of<double>(by_chunk);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const Tensor of_sums = gradients.front().to(at::kFloat).contiguous();
    return {
        scaled(context->get_saved_variables().front(), 2 * of_sums[1], of_sums[0], /*relu=*/false)};
  }
};

/// The backward pass recomputes where the ReLU was active, so it does not have to read the result.
struct ScaleChannels : torch::autograd::Function<ScaleChannels> {
  static Tensor forward(AutogradContext* context, const Tensor& features, const Tensor& scale,
                        const Tensor& shift, bool relu) {
    context->save_for_backward({features, scale, shift});
    context->saved_data["relu"] = relu;
    return scaled(features, scale, shift, relu);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const Tensor& features = saved[0];
    const Tensor gradient = channels_last(gradients.front());
    const Tensor result = pooled_floats(features.sizes(), at::MemoryFormat::ChannelsLast);
    const Tensor by_chunk = zeros_by_chunk<float>(features);
    const int64_t channels = features.size(1);
    const float least =
        context->saved_data["relu"].toBool() ? 0 : -std::numeric_limits<float>::infinity();
    for_each_pixel(
        features,
        [=, in = features.const_data_ptr<float>(), scales = saved[1].const_data_ptr<float>(),
         shifts = saved[2].const_data_ptr<float>(), of_result = gradient.const_data_ptr<float>(),
         out = result.data_ptr<float>(),
         all = by_chunk.data_ptr<float>()](int64_t chunk, int64_t first) {
          const float floor = least;
          float* __restrict const to = out + first;
          float* __restrict const of_scale = all + 2 * chunk * channels;
          float* __restrict const of_shift = of_scale + channels;
          for (int64_t i = 0; i < channels; ++i) {
            const float given = of_result[first + i];
            const float derivative = in[first + i] * scales[i] + shifts[i] <= floor ? 0 : given;
            to[i] = derivative * scales[i];
            of_scale[i] += derivative * in[first + i];
            of_shift[i] += derivative;
          }
        });
    const Tensor sums = total_of<float>(by_chunk).to(at::kFloat);
    return {result, sums[0], sums[1], Tensor()};
  }
};

}  // namespace

Tensor channel_sums(const Tensor& features) {
  return is_cpu_float(features) ? ChannelSums::apply(channels_last(features))
                                : channel_sums_plain(features);
}

Tensor scale_channels(const Tensor& features, const Tensor& scale, const Tensor& shift, bool relu) {
  if (!is_cpu_float(features)) return scale_channels_plain(features, scale, shift, relu);
  return ScaleChannels::apply(channels_last(features), scale.to(at::kFloat).contiguous(),
                              shift.to(at::kFloat).contiguous(), relu);
}

Tensor channel_sums_plain(const Tensor& features) {
  if (features.numel() == 0)
    return features.sum({0, 2, 3}, /*keepdim=*/false, at::kDouble).expand({2, -1});
  // Computed from the variance, which loses no precision when the mean is large.
  const auto [variance, mean] =
      at::var_mean(features.to(at::kFloat), {0, 2, 3}, /*unbiased=*/false);
  const Tensor first = mean.to(at::kDouble);
  return at::stack({first, variance + first.square()}) * (features.numel() / features.size(1));
}

Tensor scale_channels_plain(const Tensor& features, const Tensor& scale, const Tensor& shift,
                            bool relu) {
  const auto by_channel = [](const Tensor& values) {
    return values.to(at::kFloat).view({1, -1, 1, 1});
  };
  const Tensor result = at::addcmul(by_channel(shift), features, by_channel(scale))
                            .to(features.scalar_type())
                            .contiguous(features.suggest_memory_format());
  return relu ? result.relu() : result;
}

}  // namespace goshawk::ops
