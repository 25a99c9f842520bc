// Tiles are processed in blocks: the input transform, one GEMM for each point, and the output
// transform. A block is just large enough that its GEMMs take longer than loading the weights does.

#include "goshawk/ops/winograd/winograd.h"

#include "goshawk/ops/conv/weight_cache.h"
#include "goshawk/ops/runtime/floats_of.h"
#include "goshawk/ops/winograd/point_matrices.h"
#include "goshawk/ops/winograd/tiling.h"

namespace goshawk::ops {
namespace {

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

/// The forward weights map input channels to output channels. Those for the input's gradient map
/// the other way, and are rotated by 180°.
class WeightTransform {
 public:
  WeightTransform(const Weights& weights, bool forward)
      : weight_(weights.weight.contiguous(kChannelsLast)),
        first_tap_{.data = floats_of(weight_),
                   .stride = kTaps * weight_.size(1),
                   .transposed = forward,
                   .scales = floats_of(weights.scale)} {}

  /// Transforms the part of this size that starts at `row` and `column`.
  void operator()(int64_t row, int64_t column, int64_t rows, int64_t columns,
                  const PointMatrices& points) const {
    const int64_t stride = padded_stride(columns);
    const Chunks chunks(rows, kLineFloats, kLineFloats);
    for_each_task(chunks.count(), [&](int64_t chunk) {
      const Tensor buffer = pooled_floats({kLineFloats, kTaps, stride});
      auto* const taps = buffer.data_ptr<float>();
      for (int tap = 0; tap < kTaps; ++tap) {
        Matrix from = first_tap_.from(row + chunks.first(chunk), column);
        from.data += (first_tap_.transposed ? tap : kTaps - 1 - tap) * weight_.size(1);
        pack_matrix(from, chunks.length(chunk), columns, taps + tap * stride, kTaps * stride);
      }
      for (int64_t i = 0; i < chunks.length(chunk); ++i)
        transform_weight({taps + i * kTaps * stride, stride}, columns,
                         points.to_row(chunks.first(chunk) + i));
    });
  }

 private:
  Tensor weight_;
  Matrix first_tap_;
};

struct Convolution {
  std::vector<Pixels<const float>> inputs;  // by image
  std::vector<TileOutput> outputs;
  WeightTransform transform;

  int64_t in() const { return inputs.front().channels; }
  int64_t out() const { return outputs.front().pixels.channels; }

  PointMatrices all_weights() const {
    const PointMatrices weights(in(), out());
    transform(0, 0, in(), out(), weights);
    return weights;
  }

  /// `multiply(windows, sums)` makes the sums.
  template <typename Multiply>
  void run_block(std::span<const Tile> tiles, const Multiply& multiply) const {
    const int64_t count = std::ssize(tiles);
    const PointMatrices windows(count, in());
    const PointMatrices sums(count, out());
    for_each_row(count, [&](int64_t i) {
      transform_input(inputs[tiles[i].image], tiles[i], windows.to_row(i));
    });
    multiply(windows, sums);
    for_each_row(count, [&](int64_t i) {
      transform_output(sums.row(i), tiles[i], outputs[tiles[i].image]);
    });
  }

  /// Each thread takes blocks of its own. With too few tiles for that, all work on each block.
  void run(std::span<const Tile> tiles, const PointMatrices& weights) const {
    constexpr int64_t kBlockTiles = 72;
    const int64_t threads = at::get_num_threads();
    const int64_t count = std::ssize(tiles);
    const bool are_few = count < threads * kBlockTiles;
    const Chunks blocks =
        are_few
            ? Chunks(count, 4 * kBlockTiles)
            : Chunks(count, at::divup(count, threads * at::divup(count, threads * kBlockTiles)), 6);
    const auto take = [&](int64_t block) {
      run_block(tiles.subspan(blocks.first(block), blocks.length(block)),
                [&](const PointMatrices& windows, const PointMatrices& sums) {
                  gemm_each_point([&](int point) {
                    return GemmArgs{.left = windows.matrix(point),
                                    .right = weights.matrix(point),
                                    .rows = blocks.length(block),
                                    .depth = in(),
                                    .columns = out(),
                                    .result = sums.data(point),
                                    .result_stride = sums.row_stride()};
                  });
                });
    };
    if (are_few) {
      for (int64_t block = 0; block < blocks.count(); ++block) take(block);
    } else {
      for_each_task(blocks.count(), take);
    }
  }

  /// For a weight that is used once. With few tiles, writing all its points to memory and reading
  /// them back takes longer than the GEMMs, so a part at a time is transformed and multiplied.
  void run_once(std::span<const Tile> tiles) const {
    constexpr int64_t kFewTiles = 128;
    constexpr int64_t kPartDepth = 64;
    constexpr int64_t kPartColumns = 64;
    if (std::ssize(tiles) > kFewTiles || out() < 4 * kPartColumns) {
      run(tiles, all_weights());
      return;
    }
    const int64_t width =
        std::min(kPartColumns, kLineFloats * at::divup(out(), kLineFloats * at::get_num_threads()));
    const Chunks columns(out(), width, width);
    const Chunks depths(in(), kPartDepth, kLineFloats);
    run_block(tiles, [&](const PointMatrices& windows, const PointMatrices& sums) {
      for_each_task(columns.count(), [&](int64_t i) {
        const PointMatrices part(kPartDepth, kPartColumns);
        for (int64_t j = 0; j < depths.count(); ++j) {
          transform(depths.first(j), columns.first(i), depths.length(j), columns.length(i), part);
          gemm_each_point([&](int point) {
            float* const result = sums.data(point) + columns.first(i);
            return GemmArgs{.left = windows.matrix(point).from(0, depths.first(j)),
                            .right = part.matrix(point),
                            .rows = std::ssize(tiles),
                            .depth = depths.length(j),
                            .columns = columns.length(i),
                            .result = result,
                            .result_stride = sums.row_stride(),
                            .addend = j > 0 ? result : nullptr};
          });
        }
      });
    });
  }
};

std::vector<Tensor> empty_results(at::TensorList inputs, int64_t channels) {
  std::vector<Tensor> results;
  for (const Tensor& input : inputs)
    results.push_back(
        pooled_floats({input.size(0), channels, input.size(2), input.size(3)}, kChannelsLast));
  return results;
}

}  // namespace

std::vector<Tensor> winograd_convolve(at::TensorList inputs, const Weights& weights,
                                      const Epilogue& epilogue, bool is_training) {
  const std::vector<Tensor> results = empty_results(inputs, weights.weight.size(0));
  Convolution convolution{.inputs = images_of<const float>(inputs),
                          .transform = {weights, /*forward=*/true}};
  for (const Pixels<float>& image : images_of<float>(results)) {
    TileOutput output{.pixels = image, .bias = floats_of(weights.bias), .relu = epilogue.relu};
    if (epilogue.residual.defined())
      output.addend = floats_of(epilogue.residual) + (image.data - floats_of(results.front()));
    convolution.outputs.push_back(output);
  }
  const std::vector<Tile> tiles = all_tiles(convolution.inputs);
  if (is_training) {
    convolution.run_once(tiles);
    return results;
  }
  const Tensor kept = WeightCache::kept(weights.weight, WeightCache::Form::kWinograd,
                                        [&] { return convolution.all_weights().values(); });
  convolution.run(tiles, kept.defined() ? PointMatrices(kept) : convolution.all_weights());
  return results;
}

std::vector<Tensor> winograd_input_gradients(std::span<const OutputGradient> gradients,
                                             const Weights& weights) {
  const std::vector<Tensor> values = each(gradients, &OutputGradient::values);
  const std::vector<Tensor> results = empty_results(values, weights.weight.size(1));
  const std::vector<Tile> tiles = tiles_near(each(gradients, &OutputGradient::is_nonzero), 1);
  const std::vector<Pixels<float>> images = images_of<float>(results);
  zero_unwritten(images, tiles);
  if (tiles.empty()) return results;
  Convolution convolution{.inputs = images_of<const float>(values),
                          .transform = {weights, /*forward=*/false}};
  for (const Pixels<float>& image : images) convolution.outputs.push_back({.pixels = image});
  convolution.run_once(tiles);
  return results;
}

}  // namespace goshawk::ops
