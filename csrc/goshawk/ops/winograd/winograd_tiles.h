#pragma once

// The transforms of Winograd's F(4×4, 3×3), each for one tile or one row of the weight. They lead
// to and from 36 points, at each of which the convolution is an independent GEMM over the channels.

#include <cstdint>

namespace goshawk::ops {

constexpr int kTileSide = 4;
constexpr int kWindowSide = kTileSide + 2;  // of the pixels that a tile reads
constexpr int kPoints = kWindowSide * kWindowSide;

struct Tile {
  int64_t image = 0;
  int row = 0;  // of its first pixel
  int column = 0;
  /// A bit for each of its pixels, row by row. Those without it are not written.
  uint16_t written = 0;
};

/// One image, channels last.
template <typename Float>
struct Pixels {
  Float* data = nullptr;
  int height = 0;
  int width = 0;
  int64_t channels = 0;

  Float* at(int row, int column) const { return data + (int64_t{row} * width + column) * channels; }
  bool has(int row, int column) const {
    return row >= 0 && row < height && column >= 0 && column < width;
  }
};

/// Rows of channels at a fixed stride, one for each point or kernel tap. Rows of points are padded
/// to whole vectors.
template <typename Float>
struct Strided {
  Float* data = nullptr;
  int64_t stride = 0;

  Float* operator[](int64_t index) const { return data + index * stride; }
};

/// output = relu(convolution + bias + addend)
struct TileOutput {
  Pixels<float> pixels;
  const float* bias = nullptr;
  const float* addend = nullptr;  // laid out like the pixels
  bool relu = false;
};

/// taps = scale · gradient, or with `adds` that much more
struct TapOutput {
  Strided<float> taps;
  float scale = 1;
  bool adds = false;
};

void transform_input(const Pixels<const float>& input, const Tile& tile, Strided<float> points);
void transform_output(Strided<const float> points, const Tile& tile, const TileOutput& output);
void transform_weight(Strided<const float> taps, int64_t channels, Strided<float> points);

/// For the weight gradient: the transposes of the output transform and of the weight transform.
void transform_output_gradient(const Pixels<const float>& gradient, const Tile& tile,
                               Strided<float> points);
void transform_weight_gradient(Strided<const float> points, int64_t channels,
                               const TapOutput& output);

}  // namespace goshawk::ops
