// Where no gradient is needed, a CPU takes one pass and makes no indices.

#include "goshawk/ops/conv/resampling.h"

#include "goshawk/ops/runtime/cpu_allocator.h"
#include "goshawk/ops/runtime/floats_of.h"
#include "goshawk/ops/runtime/parallel.h"

namespace goshawk::ops {
namespace {

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

bool has_kernel(const Tensor& features) {
  return is_cpu_float(features) && !features.requires_grad() &&
         features.is_contiguous(kChannelsLast);
}

/// A NaN stays, so that a divergence shows.
void raise_to(const float* values, int64_t count, float* most) {
  std::transform(values, values + count, most, most, [](float one, float other) {
    return one > other || std::isnan(one) ? one : other;
  });
}

}  // namespace

Tensor relu_and_max_pool(const Tensor& features) {
  // ReLU commutes with the maximum, and after it has a quarter of the work.
  if (!has_kernel(features))
    return at::max_pool2d(features, /*kernel_size=*/3, /*stride=*/2, /*padding=*/1).relu_();
  const int64_t channels = features.size(1);
  const int64_t height = features.size(2);
  const int64_t width = features.size(3);
  const int64_t rows = at::divup(height, 2);
  const int64_t columns = at::divup(width, 2);
  const Tensor result = pooled_floats({features.size(0), channels, rows, columns}, kChannelsLast);
  const float* const from = floats_of(features);
  auto* const to = result.data_ptr<float>();
  parallel_for(features.size(0) * rows, 1, [&](int64_t begin, int64_t end) {
    std::vector<float> line((width + 2) * channels);  // with a pixel of padding at each end
    for (int64_t task = begin; task < end; ++task) {
      const int64_t middle = 2 * (task % rows);
      std::ranges::fill(line, 0);
      for (int64_t y = std::max<int64_t>(middle - 1, 0); y < std::min(middle + 2, height); ++y)
        raise_to(from + (task / rows * height + y) * width * channels, width * channels,
                 &line[channels]);
      for (int64_t x = 0; x < columns; ++x) {
        float* const pixel = to + (task * columns + x) * channels;
        std::copy_n(&line[2 * x * channels], channels, pixel);
        for (const int step : {1, 2}) raise_to(&line[(2 * x + step) * channels], channels, pixel);
      }
    }
  });
  return result;
}

Tensor upsample_twice(const Tensor& features) {
  if (!has_kernel(features))
    return at::upsample_nearest2d(features, std::nullopt, std::array{2.0, 2.0});
  Tensor result = pooled_floats(
      {features.size(0), features.size(1), 2 * features.size(2), 2 * features.size(3)},
      kChannelsLast);
  return at::upsample_nearest2d_out(result, features, result.sizes().slice(2));
}

}  // namespace goshawk::ops
