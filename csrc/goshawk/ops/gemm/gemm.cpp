// Splits GEMMs into blocks. A block of `right` stays in the L2 cache while it is multiplied with
// each strip of `left`. The depth (K) is split by shape alone, which fixes the order of every sum.

#include "goshawk/ops/gemm/gemm.h"

#include <ATen/ATen.h>

#include <array>
#include <vector>

#include "goshawk/ops/gemm/gemm_block.h"
#include "goshawk/ops/runtime/parallel.h"

namespace goshawk::ops {
namespace {

constexpr int64_t kBlockDepth = 256;
constexpr int64_t kBlockColumns = 256;
constexpr int64_t kColumnUnit = 64;  // the widest tile
constexpr int64_t kStripRows = 48;

std::atomic<int64_t> flops_so_far = 0;

GemmArgs rows_of(GemmArgs args, int64_t first, int64_t count) {
  args.left = args.left.from(first, 0);
  args.rows = count;
  args.result += first * args.result_stride;
  if (args.addend != nullptr) args.addend += first * args.result_stride;
  return args;
}

GemmArgs columns_of(GemmArgs args, int64_t first, int64_t count) {
  args.right = args.right.from(0, first);
  args.columns = count;
  args.result += first;
  if (args.addend != nullptr) args.addend += first;
  if (args.bias != nullptr) args.bias += first;
  return args;
}

/// The GEMM over a range of the depth. Each range after the first adds to the result.
GemmArgs depth_range_of(GemmArgs args, int64_t first, int64_t count) {
  args.left = args.left.from(0, first);
  args.right = args.right.from(first, 0);
  args.relu &= first + count == args.depth;
  args.depth = count;
  if (first > 0) {
    args.bias = nullptr;
    args.addend = args.result;
  }
  return args;
}

std::vector<GemmArgs> blocks_of(std::span<const GemmArgs> batch) {
  std::vector<GemmArgs> blocks;
  for (const GemmArgs& args : batch) {
    count_flops(2 * args.rows * args.depth * args.columns);
    const Chunks columns(args.columns, kBlockColumns, kColumnUnit);
    const Chunks depths(args.depth, kBlockDepth, kLineFloats);
    for (int64_t i = 0; i < columns.count(); ++i) {
      const GemmArgs part = columns_of(args, columns.first(i), columns.length(i));
      for (int64_t j = 0; j < depths.count(); ++j)
        blocks.push_back(depth_range_of(part, depths.first(j), depths.length(j)));
    }
  }
  return blocks;
}

Region region_of(const Matrix& matrix, int64_t rows, int64_t columns) {
  if (matrix.transposed) std::swap(rows, columns);
  return {.data = matrix.data, .stride = matrix.stride, .rows = rows, .columns = columns};
}

Region slice_of(Region region, int64_t slice, int64_t slices) {
  const int64_t first = slice * region.rows / slices;
  region.data += first * region.stride;
  region.rows = (slice + 1) * region.rows / slices - first;
  return region;
}

GemmArgs strip_of(const GemmArgs& block, int64_t strip) {
  return rows_of(block, strip * kStripRows, std::min(kStripRows, block.rows - strip * kStripRows));
}

/// What to prefetch during a strip: the next strip, and a slice of the next block's `right`.
std::array<Region, 4> prefetch_regions(const GemmArgs& block, int64_t strip,
                                       const GemmArgs* following) {
  const int64_t strips = at::divup(block.rows, kStripRows);
  std::array<Region, 4> ahead;
  if (following != nullptr) {
    ahead[0] =
        slice_of(region_of(following->right, following->depth, following->columns), strip, strips);
  } else if (strip + 1 == strips) {
    return ahead;
  }
  const GemmArgs next = strip + 1 < strips ? strip_of(block, strip + 1) : strip_of(*following, 0);
  ahead[1] = region_of(next.left, next.rows, next.depth);
  ahead[2] =
      region_of({.data = next.result, .stride = next.result_stride}, next.rows, next.columns);
  if (next.addend != nullptr && next.addend != next.result)
    ahead[3] =
        region_of({.data = next.addend, .stride = next.result_stride}, next.rows, next.columns);
  return ahead;
}

bool is_padded(const Matrix& matrix) {
  return matrix.stride == padded_stride(matrix.stride);
}

/// One thread's buffers for packing the operands that cannot be read in place.
struct PackBuffers {
  alignas(kLineFloats * sizeof(float)) std::array<float, kBlockDepth * kStripRows> left;
  alignas(kLineFloats *
          sizeof(float)) std::array<float, kBlockDepth * padded_stride(kBlockColumns)> right;
};

bool is_right_packed(const GemmArgs& args) {
  return !args.right.transposed && args.right.scales == nullptr && is_padded(args.right) &&
         args.columns % kLineFloats == 0;
}

Matrix packed_right(const GemmArgs& block, PackBuffers& buffers) {
  const Matrix& right = block.right;
  if (is_right_packed(block)) return right;
  const int64_t stride = padded_stride(block.columns);
  pack_matrix(right, block.depth, block.columns, buffers.right.data(), stride);
  return {.data = buffers.right.data(), .stride = stride};
}

Matrix packed_left(const GemmArgs& strip, PackBuffers& buffers) {
  if (!strip.left.transposed || is_padded(strip.left)) return strip.left;
  pack_matrix({.data = strip.left.data, .stride = strip.left.stride}, strip.depth, strip.rows,
              buffers.left.data(), kStripRows);
  return {.data = buffers.left.data(), .stride = kStripRows, .transposed = true};
}

/// Split-K, for a small result with a great depth, such as a weight gradient.
void gemm_split_k(const GemmArgs& args, const Chunks& depths) {
  const at::Tensor partial_sums = at::empty({depths.count(), args.rows, args.columns}, at::kFloat);
  const int64_t size = args.rows * args.columns;
  auto* const sums = partial_sums.data_ptr<float>();
  for_each_task(depths.count(), [&](int64_t index) {
    GemmArgs part = depth_range_of(args, depths.first(index), depths.length(index));
    part.result = sums + index * size;
    part.result_stride = args.columns;
    part.addend = nullptr;
    gemm_serial(part);
  });
  for_each_task(args.rows, [&](int64_t row) {
    float* const to = args.result + row * args.result_stride;
    std::copy_n(sums + row * args.columns, args.columns, to);
    for (int64_t index = 1; index < depths.count(); ++index) {
      const float* const from = sums + index * size + row * args.columns;
      std::transform(to, to + args.columns, from, to, std::plus());
    }
  });
}

}  // namespace

void gemm_serial(std::span<const GemmArgs> batch) {
  thread_local const auto buffers = std::make_unique<PackBuffers>();
  const std::vector<GemmArgs> blocks = blocks_of(batch);
  for (const GemmArgs& block : blocks) {
    const GemmArgs* const following = &block == &blocks.back() ? nullptr : &block + 1;
    const Matrix right = packed_right(block, *buffers);
    for (int64_t index = 0; index * kStripRows < block.rows; ++index) {
      GemmArgs strip = strip_of(block, index);
      strip.left = packed_left(strip, *buffers);
      strip.right = right;
      gemm_block(strip, prefetch_regions(block, index, following));
    }
  }
}

void gemm(const GemmArgs& args) {
  constexpr int64_t kSmallResult = 1 << 18;
  constexpr int64_t kMinSplitDepth = 1024;
  constexpr int64_t kMaxSplits = 16;

  const bool has_no_epilogue = args.bias == nullptr && args.addend == nullptr && !args.relu;
  if (has_no_epilogue && args.rows * args.columns <= kSmallResult &&
      args.depth >= 4 * kMinSplitDepth) {
    const int64_t depth = std::max(kMinSplitDepth, at::divup(args.depth, kMaxSplits));
    gemm_split_k(args, Chunks(args.depth, depth, kBlockDepth));
    return;
  }
  // Small tasks keep the threads in step, but each packs `right` for itself if that is needed.
  const int64_t task_rows = is_right_packed(args) ? 192 : 1024;
  const Chunks columns(args.columns, kBlockColumns, kColumnUnit);
  const int64_t threads = at::get_num_threads();
  const int64_t even = threads / std::gcd(threads, columns.count());
  const int64_t wanted = even * at::divup(args.rows, even * task_rows);
  const Chunks rows(args.rows, std::max(at::divup(args.rows, wanted), kStripRows), kTileRows);
  for_each_task(rows.count() * columns.count(), [&](int64_t task) {
    const int64_t row = task / columns.count();
    const int64_t column = task % columns.count();
    const GemmArgs part = columns_of(rows_of(args, rows.first(row), rows.length(row)),
                                     columns.first(column), columns.length(column));
    gemm_serial(part);
  });
}

int64_t flop_count() {
  return flops_so_far;
}

void count_flops(int64_t flops) {
  flops_so_far.fetch_add(flops, std::memory_order_relaxed);
}

}  // namespace goshawk::ops
