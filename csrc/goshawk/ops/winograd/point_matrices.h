#pragma once

#include <array>

#include "goshawk/ops/gemm/gemm.h"
#include "goshawk/ops/runtime/cpu_allocator.h"
#include "goshawk/ops/runtime/parallel.h"
#include "goshawk/ops/winograd/winograd_tiles.h"

namespace goshawk::ops {

constexpr int kTaps = 9;

/// A matrix [rows, channels] for each point, with strides that avoid cache set conflicts.
class PointMatrices {
 public:
  PointMatrices(int64_t rows, int64_t channels)
      : PointMatrices(pooled_floats({kPoints, rows | 1, padded_stride(channels)})) {}
  explicit PointMatrices(at::Tensor values)
      : values_(std::move(values)),
        data_(values_.data_ptr<float>()),
        point_stride_(values_.stride(0)),
        row_stride_(values_.stride(1)) {}

  const at::Tensor& values() const { return values_; }
  int64_t row_stride() const { return row_stride_; }
  float* data(int64_t point) const { return data_ + point * point_stride_; }
  Matrix matrix(int64_t point, bool transposed = false) const {
    return {.data = data(point), .stride = row_stride_, .transposed = transposed};
  }
  Strided<float> to_row(int64_t row, int64_t channel = 0) const {
    return {data_ + row * row_stride_ + channel, point_stride_};
  }
  Strided<const float> row(int64_t row) const { return {data_ + row * row_stride_, point_stride_}; }

 private:
  at::Tensor values_;
  float* data_;
  int64_t point_stride_;
  int64_t row_stride_;
};

/// Calls `each(index)` for each index below `count`, in chunks that are long enough to prefetch in.
template <typename Each>
void for_each_row(int64_t count, const Each& each) {
  const Chunks chunks(count, 12);
  for_each_task(chunks.count(), [&](int64_t chunk) {
    for (int64_t index = chunks.first(chunk); index < chunks.first(chunk + 1); ++index) each(index);
  });
}

template <typename Describe>
void gemm_each_point(const Describe& args_of) {
  std::array<GemmArgs, kPoints> batch;
  for (int point = 0; point < kPoints; ++point) batch[point] = args_of(point);
  const int threads = at::in_parallel_region() ? 1 : at::get_num_threads();
  const Chunks chunks(kPoints, std::max(kPoints / (threads == 1 ? 1 : 2 * threads), 1));
  for_each_task(chunks.count(), [&](int64_t chunk) {
    gemm_serial(std::span(batch).subspan(chunks.first(chunk), chunks.length(chunk)));
  });
}

}  // namespace goshawk::ops
