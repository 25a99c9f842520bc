// For each block of tiles, the gradient is summed at the points and brought back to the kernel's
// taps, one part of the weight at a time, so that the sums never leave the cache.

#include "goshawk/ops/runtime/floats_of.h"
#include "goshawk/ops/winograd/point_matrices.h"
#include "goshawk/ops/winograd/tiling.h"
#include "goshawk/ops/winograd/winograd.h"

namespace goshawk::ops {

Tensor winograd_weight_gradient(std::span<const OutputGradient> gradients, at::TensorList inputs,
                                const Tensor& scale) {
  constexpr int64_t kBlockTiles = 192;
  constexpr int64_t kPartRows = 48;
  constexpr int64_t kPartColumns = 128;
  const int64_t in = inputs.front().size(1);
  const int64_t out = gradients.front().values.size(1);
  Tensor result = pooled_floats({out, in, 3, 3}, at::MemoryFormat::ChannelsLast);
  const std::vector<Tile> tiles = tiles_near(each(gradients, &OutputGradient::is_nonzero), 0);
  if (tiles.empty()) return result.zero_();
  const auto before = images_of<const float>(inputs);
  const auto after = images_of<const float>(each(gradients, &OutputGradient::values));
  auto* const taps = result.data_ptr<float>();
  const float* const scales = floats_of(scale);

  const Chunks blocks(std::ssize(tiles), kBlockTiles);
  // With too few parts for the threads, all work on the whole weight. The sums are the same.
  const bool has_parts = at::divup(out, kPartRows) * at::divup(in, kPartColumns) >
                         4 * (at::get_num_threads() - int64_t{1});
  const Chunks rows(out, has_parts ? kPartRows : out, 6);
  const Chunks columns(in, has_parts ? kPartColumns : in, 64);
  const int64_t most = at::divup(std::ssize(tiles), blocks.count());
  const PointMatrices windows(most, in);
  const PointMatrices of_tiles(most, out);
  for (int64_t block = 0; block < blocks.count(); ++block) {
    const Tile* const first = &tiles[blocks.first(block)];
    for_each_row(blocks.length(block), [&](int64_t i) {
      transform_input(before[first[i].image], first[i], windows.to_row(i));
      transform_output_gradient(after[first[i].image], first[i], of_tiles.to_row(i));
    });
    const auto take = [&](int64_t part) {
      const int64_t row = rows.first(part % rows.count());
      const int64_t height = rows.length(part % rows.count());
      const int64_t column = columns.first(part / rows.count());
      const int64_t width = columns.length(part / rows.count());
      const PointMatrices sums(height, width);
      gemm_each_point([&](int point) {
        return GemmArgs{.left = of_tiles.matrix(point, /*transposed=*/true).from(row, 0),
                        .right = windows.matrix(point).from(0, column),
                        .rows = height,
                        .depth = blocks.length(block),
                        .columns = width,
                        .result = sums.data(point),
                        .result_stride = sums.row_stride()};
      });
      for_each_row(height, [&](int64_t i) {
        transform_weight_gradient(sums.row(i), width,
                                  {.taps = {taps + (row + i) * kTaps * in + column, in},
                                   .scale = scales != nullptr ? scales[row + i] : 1,
                                   .adds = block > 0});
      });
    };
    has_parts ? for_each_task(rows.count() * columns.count(), take) : take(0);
  }
  return result;
}

}  // namespace goshawk::ops
