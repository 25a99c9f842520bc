// The GEMM's microkernel and packing. A tile of accumulators stays in registers for the whole depth
// of a block.

#include <algorithm>
#include <array>
#include <utility>

#include "goshawk/ops/gemm/gemm_block.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "goshawk/ops/gemm/gemm_cpu.cpp"
#include <hwy/foreach_target.h>

#include "goshawk/ops/runtime/float_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace goshawk::ops::HWY_NAMESPACE {
namespace {

constexpr int64_t kTileVectors = HWY_ARCH_ARM_A64 || kLanes == 16 ? 4 : 2;  // 32 or 16 registers
constexpr int64_t kTileColumns = kTileVectors * kLanes;
constexpr int64_t kTermsPerFetch = 16;
constexpr int64_t kUnrolledTerms = 4;
constexpr int64_t kTermsAhead = 8;  // of `right`, prefetched into the L1 cache

/// Whether a tile's columns of `right` fit in the L1 cache. If not, its rows of `left` are kept
/// there.
constexpr bool kKeepsRight = kTileColumns <= kLineFloats;

/// Prefetches regions a few cache lines at a time, since all at once would stall the arithmetic.
class Prefetcher {
 public:
  Prefetcher(std::span<const Region> regions, int64_t calls) : regions_(regions) {
    int64_t floats = 0;
    for (const Region& region : regions) floats += region.rows * (region.columns + kLineFloats / 2);
    lines_per_call_ = floats / kLineFloats / std::max<int64_t>(calls, 1) + 1;
  }

  HWY_INLINE void fetch() {
    for (int64_t i = 0; i < lines_per_call_; ++i, next_ += kLineFloats) {
      if (HWY_UNLIKELY(next_ >= end_) && !start_row()) return;
      prefetch(next_);
    }
  }

 private:
  HWY_INLINE bool start_row() {
    for (; !regions_.empty(); regions_ = regions_.subspan(1), row_ = 0) {
      if (row_ == regions_.front().rows) continue;
      next_ = regions_.front().data + row_++ * regions_.front().stride;
      end_ = next_ + regions_.front().columns;
      return true;
    }
    lines_per_call_ = 0;
    return false;
  }

  std::span<const Region> regions_;
  int64_t lines_per_call_;
  int64_t row_ = 0;
  const float* next_ = nullptr;
  const float* end_ = nullptr;
};

template <size_t kRows, size_t kVectors>
using Accumulators = std::array<std::array<Vector, kVectors>, kRows>;

/// Hides where a value comes from. A compiler otherwise derives each address from the one before,
/// and those instructions slow a core that another thread shares.
template <typename Value>
HWY_INLINE Value opaque(Value value) {
  asm("" : "+r"(value));
  return value;
}

/// Walks along the depth of a tile's operands.
template <size_t kRows, size_t kVectors, bool kTransposed>
class Terms {
 public:
  HWY_INLINE Terms(const Matrix& left, const Matrix& right)
      : left_stride_(left.stride), right_(right.data), right_stride_(right.stride) {
    for (size_t row = 0; row < kRows; ++row) left_[row] = opaque(left.data + row * left.stride);
  }

  template <int64_t kCount>
  HWY_INLINE void add_next(Accumulators<kRows, kVectors>& sums) {
    HWY_UNROLL(4)
    for (int64_t i = 0; i < kCount; ++i) {
      add(term_ + i, sums);
      if (kTransposed) left_[0] = opaque(left_[0] + left_stride_);
      right_ = opaque(right_ + right_stride_);
    }
    term_ = opaque(term_ + kCount);
  }

 private:
  HWY_INLINE void add(int64_t term, Accumulators<kRows, kVectors>& sums) const {
    std::array<Vector, kVectors> factors;
    HWY_UNROLL(4)
    for (size_t i = 0; i < kVectors; ++i) factors[i] = load(right_ + i * kLanes);
    for (size_t x = 0; !kKeepsRight && x < kVectors * kLanes; x += kLineFloats)
      __builtin_prefetch(right_ + kTermsAhead * right_stride_ + x);
    HWY_UNROLL(6)
    for (size_t row = 0; row < kRows; ++row) {
      const Vector factor = splat(kTransposed ? left_[0][row] : left_[row][term]);
      HWY_UNROLL(4)
      for (size_t i = 0; i < kVectors; ++i)
        sums[row][i] = hn::MulAdd(factor, factors[i], sums[row][i]);
    }
  }

  std::array<const float*, kRows> left_;  // the rows; or if it is transposed, the first is the term
  int64_t left_stride_;
  const float* right_;
  int64_t right_stride_;
  int64_t term_ = 0;
};

/// Of a tile with so many `columns`, those in vector `x`. Only the last can have too few.
template <size_t kVectors>
HWY_INLINE int64_t lanes_in(int64_t x, int64_t columns) {
  return x + 1 < int64_t{kVectors} ? kLanes : columns - x * kLanes;
}

/// A `stride` of 0 adds the same values to each row.
template <size_t kRows, size_t kVectors>
HWY_INLINE void add_values(const float* values, int64_t stride, int64_t columns,
                           Accumulators<kRows, kVectors>& sums) {
  HWY_UNROLL(6)
  for (size_t y = 0; y < kRows; ++y, values += stride) {
    HWY_UNROLL(4)
    for (int64_t x = 0; x < int64_t{kVectors}; ++x)
      sums[y][x] = hn::Add(sums[y][x], load(values + x * kLanes, lanes_in<kVectors>(x, columns)));
  }
}

/// Applies the epilogue to the tile at `row` and `column`, and stores it.
template <size_t kRows, size_t kVectors>
HWY_INLINE void finish_tile(const GemmArgs& block, int64_t row, int64_t column,
                            Accumulators<kRows, kVectors>& sums) {
  const int64_t stride = block.result_stride;
  const int64_t columns = block.columns - column;
  if (block.bias != nullptr) add_values(block.bias + column, 0, columns, sums);
  if (block.addend != nullptr)
    add_values(block.addend + row * stride + column, stride, columns, sums);
  if (block.relu) {
    HWY_UNROLL(6)
    for (auto& of_row : sums) {
      HWY_UNROLL(4)
      for (Vector& sum : of_row) sum = relu(sum);
    }
  }
  float* result = block.result + row * stride + column;
  HWY_UNROLL(6)
  for (size_t y = 0; y < kRows; ++y, result += stride) {
    HWY_UNROLL(4)
    for (int64_t x = 0; x < int64_t{kVectors}; ++x)
      store(sums[y][x], result + x * kLanes, lanes_in<kVectors>(x, columns));
  }
}

/// Computes the tile at `row` and `column`.
template <size_t kRows, size_t kVectors, bool kTransposed>
HWY_NOINLINE void microkernel(const GemmArgs& block, int64_t row, int64_t column,
                              Prefetcher& prefetcher) {
  Terms<kRows, kVectors, kTransposed> terms(
      block.left.from(row, 0), {.data = block.right.data + column, .stride = block.right.stride});
  Accumulators<kRows, kVectors> sums;
  for (auto& of_row : sums) of_row.fill(splat(0));
  int64_t remaining = block.depth;
  for (; remaining >= kTermsPerFetch; remaining -= kTermsPerFetch) {
    prefetcher.fetch();
    HWY_UNROLL(1)
    for (int64_t i = 0; i < kTermsPerFetch; i += kUnrolledTerms)
      terms.template add_next<kUnrolledTerms>(sums);
  }
  HWY_UNROLL(1)
  for (; remaining > 0; --remaining) terms.template add_next<1>(sums);
  finish_tile(block, row, column, sums);
}

template <bool kTransposed, size_t... kShapes>
constexpr auto microkernels(std::index_sequence<kShapes...> /*shapes*/) {
  return std::array{
      &microkernel<kShapes / kTileVectors + 1, kShapes % kTileVectors + 1, kTransposed>...};
}

void gemm_tiles(const GemmArgs& block, std::span<const Region> ahead) {
  constexpr auto kShapes = std::make_index_sequence<kTileRows * kTileVectors>();
  static constexpr auto kPlain = microkernels<false>(kShapes);
  static constexpr auto kOfTransposed = microkernels<true>(kShapes);
  const auto& kernels = block.left.transposed ? kOfTransposed : kPlain;
  Prefetcher prefetcher(ahead, hwy::DivCeil(block.rows, kTileRows) *
                                   hwy::DivCeil(block.columns, kTileColumns) *
                                   hwy::DivCeil(block.depth, kTermsPerFetch));
  const int64_t band_rows = kKeepsRight ? block.rows : kTileRows;
  for (int64_t band = 0; band < block.rows; band += band_rows) {
    for (int64_t column = 0; column < block.columns; column += kTileColumns) {
      const int64_t columns = std::min(kTileColumns, block.columns - column);
      for (int64_t row = band; row < band + band_rows; row += kTileRows) {
        const int64_t rows = std::min(kTileRows, block.rows - row);
        kernels[(rows - 1) * kTileVectors + (columns - 1) / kLanes](block, row, column, prefetcher);
      }
    }
  }
}

HWY_INLINE Vector stored_lanes(const Matrix& matrix, int64_t row, int64_t column, int64_t columns) {
  const Vector values = load(matrix.data + row * matrix.stride + column, columns - column);
  return matrix.scales != nullptr ? hn::Mul(values, splat(matrix.scales[row])) : values;
}

/// Each round interleaves the first half of the rows with the second.
HWY_INLINE void transpose(std::array<Vector, kLanes>& square) {
  HWY_UNROLL(4)
  for (int64_t span = 1; span < kLanes; span *= 2) {
    const std::array<Vector, kLanes> rows = square;
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      square[2 * i] = hn::InterleaveWholeLower(Tag(), rows[i], rows[i + kLanes / 2]);
      square[2 * i + 1] = hn::InterleaveWholeUpper(Tag(), rows[i], rows[i + kLanes / 2]);
    }
  }
}

void pack_transposed(Matrix from, int64_t rows, int64_t columns, float* to, int64_t to_stride) {
  for (int64_t column = 0; column < columns; column += kLanes) {
    for (int64_t row = 0; row < rows; row += kLanes) {
      std::array<Vector, kLanes> square;
      HWY_UNROLL(16)
      for (int64_t i = 0; i < kLanes; ++i)
        square[i] = column + i < columns ? stored_lanes(from, column + i, row, rows) : splat(0);
      transpose(square);
      HWY_UNROLL(16)
      for (int64_t i = 0; i < kLanes; ++i) {
        if (row + i < rows) store(square[i], to + (row + i) * to_stride + column);
      }
    }
  }
}

void pack_rows(Matrix from, int64_t rows, int64_t columns, float* to, int64_t to_stride) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; column += kLanes)
      store(stored_lanes(from, row, column, columns), to + row * to_stride + column);
  }
}

}  // namespace
}  // namespace goshawk::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace goshawk::ops {

HWY_EXPORT(gemm_tiles);
HWY_EXPORT(pack_transposed);
HWY_EXPORT(pack_rows);

void gemm_block(const GemmArgs& block, std::span<const Region> ahead) {
  HWY_DYNAMIC_DISPATCH(gemm_tiles)(block, ahead);
}

void pack_matrix(const Matrix& from, int64_t rows, int64_t columns, float* to, int64_t to_stride) {
  if (from.transposed) {
    HWY_DYNAMIC_DISPATCH(pack_transposed)(from, rows, columns, to, to_stride);
  } else {
    HWY_DYNAMIC_DISPATCH(pack_rows)(from, rows, columns, to, to_stride);
  }
}

}  // namespace goshawk::ops
#endif
