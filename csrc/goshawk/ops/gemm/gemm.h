#pragma once

// Matrix multiplication (GEMM) in float32 on the CPU. Unlike a BLAS, it applies the epilogue while
// the result is in the cache, prefetches the operands of the next GEMM in a batch, and gives the
// same bits on any number of threads.

#include <cstdint>
#include <span>

namespace goshawk::ops {

constexpr int64_t kLineFloats = 16;  // in a cache line, and in the widest vector

/// The row stride (leading dimension) at which a GEMM reads rows of `columns` floats fastest. It is
/// an odd number of cache lines, so that the rows fall into different sets of the cache.
constexpr int64_t padded_stride(int64_t columns) {
  return ((columns + kLineFloats - 1) / kLineFloats | 1) * kLineFloats;
}

/// A row-major matrix of floats, or its transpose.
struct Matrix {
  const float* data = nullptr;
  int64_t stride = 0;  // between stored rows
  bool transposed = false;
  const float* scales = nullptr;  // if given, a factor for each stored row

  /// The submatrix that starts at `row` and `column`, which count after any transposition.
  Matrix from(int64_t row, int64_t column) const {
    const int64_t stored = transposed ? column : row;
    return {.data = data + stored * stride + (transposed ? row : column),
            .stride = stride,
            .transposed = transposed,
            .scales = scales != nullptr ? scales + stored : nullptr};
  }
};

/// result = relu(left · right + bias + addend). Only `right` may have scales.
struct GemmArgs {
  Matrix left;   // [rows, depth]
  Matrix right;  // [depth, columns]
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t columns = 0;
  float* result = nullptr;
  int64_t result_stride = 0;
  const float* bias = nullptr;    // [columns]
  const float* addend = nullptr;  // laid out like the result, which it may be
  bool relu = false;
};

/// Runs on all threads. No size may be 0.
void gemm(const GemmArgs& args);

/// Runs the GEMMs one after the other on the calling thread.
void gemm_serial(std::span<const GemmArgs> batch);
inline void gemm_serial(const GemmArgs& args) {
  gemm_serial(std::span(&args, 1));
}

/// Writes `from` [rows, columns], times its scales, in row-major order. Each row is padded with
/// zeros to a whole number of vectors.
void pack_matrix(const Matrix& from, int64_t rows, int64_t columns, float* to, int64_t to_stride);

/// The floating-point operations of all GEMMs and convolutions that have run on the CPU so far.
int64_t flop_count();
void count_flops(int64_t flops);

}  // namespace goshawk::ops
