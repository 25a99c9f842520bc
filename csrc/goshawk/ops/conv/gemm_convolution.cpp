#include "goshawk/ops/conv/gemm_convolution.h"

#include "goshawk/ops/conv/weight_cache.h"
#include "goshawk/ops/gemm/gemm.h"
#include "goshawk/ops/runtime/cpu_allocator.h"
#include "goshawk/ops/runtime/floats_of.h"
#include "goshawk/ops/runtime/parallel.h"

namespace goshawk::ops {
namespace {

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

/// Where in the input the patch of each output pixel lies.
class Unfolding {
 public:
  Unfolding(at::IntArrayRef input, int64_t side, int64_t stride)
      : images_(input[0]),
        channels_(input[1]),
        height_(input[2]),
        width_(input[3]),
        side_(side),
        stride_(stride),
        rows_(at::divup(height_, stride)),
        columns_(at::divup(width_, stride)) {}

  bool is_identity() const { return side_ == 1 && stride_ == 1; }
  int64_t pixels() const { return images_ * rows_ * columns_; }
  int64_t depth() const { return side_ * side_ * channels_; }
  Tensor empty_result(int64_t channels) const {
    return pooled_floats({images_, channels, rows_, columns_}, kChannelsLast);
  }

  /// [count, depth and padding]: the patches of the pixels from `first` on.
  Tensor unfold(const Tensor& input, int64_t first, int64_t count) const {
    const Tensor patches = pooled_floats({count, padded_stride(depth())});
    const int64_t pitch = patches.stride(0);
    const int64_t line = side_ * channels_;
    auto* const to = patches.data_ptr<float>();
    const float* const from = floats_of(input);
    parallel_for(count, 16, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const Patch patch = patch_of(first + i);
        if (patch.length < line || patch.end_row - patch.first_row < side_)
          std::fill_n(to + i * pitch, depth(), 0);
        for (int64_t y = patch.first_row; y < patch.end_row; ++y)
          std::copy_n(from + (patch.start + y * width_ * channels_), patch.length,
                      to + i * pitch + y * line + patch.skipped);
      }
    });
    return patches;
  }

  /// The transpose of unfolding all pixels. Each task sums one row of the input.
  Tensor fold(const Tensor& patches) const {
    const Tensor input = pooled_floats({images_, channels_, height_, width_}, kChannelsLast);
    const int64_t pitch = patches.stride(0);
    const float* const from = floats_of(patches);
    auto* const to = input.data_ptr<float>();
    for_each_task(images_ * height_, [&](int64_t task) {
      std::fill_n(to + task * width_ * channels_, width_ * channels_, 0);
      for (int64_t y = 0; y < side_; ++y) {
        const int64_t middle = task % height_ + side_ / 2 - y;
        if (middle < 0 || middle >= height_ || middle % stride_ != 0) continue;
        const int64_t first = (task / height_ * rows_ + middle / stride_) * columns_;
        for (int64_t pixel = first; pixel < first + columns_; ++pixel) {
          const Patch patch = patch_of(pixel);
          float* const sums = to + (patch.start + y * width_ * channels_);
          std::transform(sums, sums + patch.length,
                         from + pixel * pitch + y * side_ * channels_ + patch.skipped, sums,
                         std::plus());
        }
      }
    });
    return input;
  }

 private:
  /// The part of a patch that is inside the image. Each of its rows is one run of floats.
  struct Patch {
    int64_t first_row;
    int64_t end_row;
    int64_t skipped;  // floats of each row, to the left of the image
    int64_t length;
    int64_t start;  // in the input, of the run that row 0 would have
  };

  Patch patch_of(int64_t pixel) const {
    const int64_t top = pixel / columns_ % rows_ * stride_ - side_ / 2;
    const int64_t left = pixel % columns_ * stride_ - side_ / 2;
    const int64_t inside = std::max<int64_t>(left, 0);
    return {.first_row = std::max<int64_t>(-top, 0),
            .end_row = std::min(side_, height_ - top),
            .skipped = (inside - left) * channels_,
            .length = (std::min(left + side_, width_) - inside) * channels_,
            .start = ((pixel / columns_ / rows_ * height_ + top) * width_ + inside) * channels_};
  }

  int64_t images_;
  int64_t channels_;
  int64_t height_;
  int64_t width_;
  int64_t side_;
  int64_t stride_;
  int64_t rows_;
  int64_t columns_;
};

Matrix pixel_rows(const Tensor& images, bool transposed = false) {
  return {.data = floats_of(images), .stride = images.size(1), .transposed = transposed};
}

Matrix rows_of(const Tensor& matrix) {
  return {.data = floats_of(matrix), .stride = matrix.stride(0)};
}

/// A row for each output channel.
Matrix weight_rows(const Weights& weights, bool transposed) {
  return {.data = floats_of(weights.weight),
          .stride = weights.weight.numel() / weights.weight.size(0),
          .transposed = transposed,
          .scales = floats_of(weights.scale)};
}

/// [depth, out and padding], which a GEMM reads in place.
Tensor packed(const Weights& weights) {
  const Matrix from = weight_rows(weights, /*transposed=*/true);
  const int64_t out = weights.weight.size(0);
  const Tensor to = pooled_floats({from.stride, padded_stride(out)});
  const Chunks chunks(from.stride, 256, kLineFloats);
  for_each_task(chunks.count(), [&](int64_t i) {
    pack_matrix(from.from(chunks.first(i), 0), chunks.length(i), out,
                to.data_ptr<float>() + chunks.first(i) * to.stride(0), to.stride(0));
  });
  return to;
}

}  // namespace

Tensor gemm_convolve(const Tensor& input, const Weights& weights, int64_t stride,
                     const Epilogue& epilogue) {
  constexpr int64_t kBlockPixels = 240;
  const Unfolding unfolding(input.sizes(), weights.weight.size(2), stride);
  const int64_t out = weights.weight.size(0);
  const Tensor result = unfolding.empty_result(out);
  const auto pack = [&] { return packed(weights); };
  Tensor kept = WeightCache::kept(weights.weight, WeightCache::Form::kPacked, pack);
  // Many patches are unfolded a block at a time, and multiplied while they are in the cache.
  const bool has_blocks = !unfolding.is_identity() && unfolding.pixels() > 8 * kBlockPixels;
  if (has_blocks && !kept.defined()) kept = pack();
  const Chunks blocks(unfolding.pixels(), has_blocks ? kBlockPixels : unfolding.pixels(), 6);
  const auto take = [&](int64_t block) {
    const int64_t first = blocks.first(block);
    const Tensor patches =
        unfolding.is_identity() ? Tensor() : unfolding.unfold(input, first, blocks.length(block));
    const GemmArgs args{
        .left = patches.defined() ? rows_of(patches) : pixel_rows(input),
        .right = kept.defined() ? rows_of(kept) : weight_rows(weights, /*transposed=*/true),
        .rows = blocks.length(block),
        .depth = unfolding.depth(),
        .columns = out,
        .result = result.data_ptr<float>() + first * out,
        .result_stride = out,
        .bias = floats_of(weights.bias),
        .addend =
            epilogue.residual.defined() ? floats_of(epilogue.residual) + first * out : nullptr,
        .relu = epilogue.relu};
    has_blocks ? gemm_serial(args) : gemm(args);
  };
  has_blocks ? for_each_task(blocks.count(), take) : take(0);
  return result;
}

Tensor gemm_input_gradient(const Tensor& gradient, const Weights& weights, int64_t stride,
                           at::IntArrayRef input_sizes) {
  const Unfolding unfolding(input_sizes, weights.weight.size(2), stride);
  const Tensor patches = unfolding.is_identity()
                             ? pooled_floats(input_sizes, kChannelsLast)
                             : pooled_floats({unfolding.pixels(), unfolding.depth()});
  gemm({.left = pixel_rows(gradient),
        .right = weight_rows(weights, /*transposed=*/false),
        .rows = unfolding.pixels(),
        .depth = gradient.size(1),
        .columns = unfolding.depth(),
        .result = patches.data_ptr<float>(),
        .result_stride = unfolding.depth()});
  return unfolding.is_identity() ? patches : unfolding.fold(patches);
}

Tensor gemm_weight_gradient(const Tensor& gradient, const Tensor& input, const Weights& weights,
                            int64_t stride) {
  const Unfolding unfolding(input.sizes(), weights.weight.size(2), stride);
  const Tensor patches =
      unfolding.is_identity() ? Tensor() : unfolding.unfold(input, 0, unfolding.pixels());
  Tensor result = pooled_floats(weights.weight.sizes(), kChannelsLast);
  gemm({.left = pixel_rows(gradient, /*transposed=*/true),
        .right = patches.defined() ? rows_of(patches) : pixel_rows(input),
        .rows = gradient.size(1),
        .depth = unfolding.pixels(),
        .columns = unfolding.depth(),
        .result = result.data_ptr<float>(),
        .result_stride = unfolding.depth()});
  return weights.scale.defined() ? result.mul_(weights.scale.view({-1, 1, 1, 1})) : result;
}

}  // namespace goshawk::ops
