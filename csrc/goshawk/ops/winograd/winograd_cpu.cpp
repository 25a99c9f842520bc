// A vector holds neighbouring channels, so a transform is the same few sums along each axis.
// The polynomials are sampled at 0, ±a, ±b and infinity. With these a and b, the rounding error is
// less than half of that with the usual 1 and 2.

#include <array>

#include "goshawk/ops/winograd/winograd_tiles.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "goshawk/ops/winograd/winograd_cpu.cpp"
#include <hwy/foreach_target.h>

#include "goshawk/ops/runtime/float_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace goshawk::ops::HWY_NAMESPACE {
namespace {

constexpr float kA = 0.625;
constexpr float kB = 1.5;
constexpr float kAA = kA * kA;
constexpr float kBB = kB * kB;
// The normalising factors of the Lagrange polynomials of the finite points.
constexpr float kNorm0 = 1 / (kAA * kBB);
constexpr float kNormA = 1 / (2 * kAA * (kAA - kBB));
constexpr float kNormB = 1 / (2 * kBB * (kBB - kAA));

constexpr int64_t kAhead = 64;  // floats; the hardware prefetcher cannot follow 36 streams

template <size_t kSize>
using Line = std::array<Vector, kSize>;

HWY_INLINE Vector times(float factor, Vector x) {
  return hn::Mul(splat(factor), x);
}
HWY_INLINE Vector plus(Vector x, float factor, Vector y) {
  return hn::MulAdd(splat(factor), y, x);
}

struct InputTransform {
  HWY_INLINE Line<6> operator()(const Line<6>& d) const {
    const Vector even_a = plus(d[4], -kBB, d[2]);
    const Vector odd_a = plus(d[3], -kBB, d[1]);
    const Vector even_b = plus(d[4], -kAA, d[2]);
    const Vector odd_b = plus(d[3], -kAA, d[1]);
    return {plus(plus(d[4], -kAA - kBB, d[2]), kAA * kBB, d[0]),
            plus(even_a, kA, odd_a),
            plus(even_a, -kA, odd_a),
            plus(even_b, kB, odd_b),
            plus(even_b, -kB, odd_b),
            plus(plus(d[5], -kAA - kBB, d[3]), kAA * kBB, d[1])};
  }
};

struct OutputTransform {
  HWY_INLINE Line<4> operator()(const Line<6>& m) const {
    const Vector even_a = hn::Add(m[1], m[2]);
    const Vector odd_a = hn::Sub(m[1], m[2]);
    const Vector even_b = hn::Add(m[3], m[4]);
    const Vector odd_b = hn::Sub(m[3], m[4]);
    return {hn::Add(hn::Add(m[0], even_a), even_b), plus(times(kA, odd_a), kB, odd_b),
            plus(times(kAA, even_a), kBB, even_b),
            plus(plus(m[5], kA * kAA, odd_a), kB * kBB, odd_b)};
  }
};

struct OutputGradientTransform {
  HWY_INLINE Line<6> operator()(const Line<4>& y) const {
    const Vector even_a = plus(y[0], kAA, y[2]);
    const Vector odd_a = plus(y[1], kAA, y[3]);
    const Vector even_b = plus(y[0], kBB, y[2]);
    const Vector odd_b = plus(y[1], kBB, y[3]);
    return {y[0],
            plus(even_a, kA, odd_a),
            plus(even_a, -kA, odd_a),
            plus(even_b, kB, odd_b),
            plus(even_b, -kB, odd_b),
            y[3]};
  }
};

struct WeightTransform {
  HWY_INLINE Line<6> operator()(const Line<3>& g) const {
    const Vector even_a = times(kNormA, plus(g[0], kAA, g[2]));
    const Vector even_b = times(kNormB, plus(g[0], kBB, g[2]));
    return {times(kNorm0, g[0]),
            plus(even_a, kNormA * kA, g[1]),
            plus(even_a, -kNormA * kA, g[1]),
            plus(even_b, kNormB * kB, g[1]),
            plus(even_b, -kNormB * kB, g[1]),
            g[2]};
  }
};

struct WeightGradientTransform {
  HWY_INLINE Line<3> operator()(const Line<6>& u) const {
    const Vector even_a = times(kNormA, hn::Add(u[1], u[2]));
    const Vector even_b = times(kNormB, hn::Add(u[3], u[4]));
    return {plus(hn::Add(even_a, even_b), kNorm0, u[0]),
            plus(times(kNormA * kA, hn::Sub(u[1], u[2])), kNormB * kB, hn::Sub(u[3], u[4])),
            plus(plus(u[5], kAA, even_a), kBB, even_b)};
  }
};

/// Transforms a square along both axes: `read(row, column)` gives it, and `write(row, column,
/// value)` takes the result.
template <int kIn, int kOut, typename Transform, typename Read, typename Write>
HWY_INLINE void transform_square(Transform transform, const Read& read, const Write& write) {
  std::array<Line<kOut>, kIn> rows;
  HWY_UNROLL(6)
  for (int row = 0; row < kIn; ++row) {
    Line<kIn> line;
    HWY_UNROLL(6)
    for (int column = 0; column < kIn; ++column) line[column] = read(row, column);
    rows[row] = transform(line);
  }
  HWY_UNROLL(6)
  for (int column = 0; column < kOut; ++column) {
    Line<kIn> line;
    HWY_UNROLL(6)
    for (int row = 0; row < kIn; ++row) line[row] = rows[row][column];
    const Line<kOut> result = transform(line);
    HWY_UNROLL(6)
    for (int row = 0; row < kOut; ++row) write(row, column, result[row]);
  }
}

/// Transforms the square of `kSide` pixels at `top` and `left`. Pixels outside the image are 0.
template <int kSide, typename Transform>
HWY_INLINE void pixels_to_points(Pixels<const float> image, int top, int left,
                                 Strided<float> points) {
  const bool is_inside = image.has(top, left) && image.has(top + kSide - 1, left + kSide - 1);
  for (int64_t c = 0; c < image.channels; c += kLanes) {
    const auto write = [&](int row, int column, Vector value) HWY_ATTR {
      float* const to = points[row * kWindowSide + column] + c;
      prefetch(to + kAhead);
      store(value, to);
    };
    const auto read_inside = [&](int row, int column) HWY_ATTR {
      const float* const from = image.at(top + row, left + column) + c;
      if (column >= kSide - kTileSide) prefetch(from + kTileSide * image.channels);
      return load(from);
    };
    const auto read_anywhere = [&](int row, int column) HWY_ATTR {
      return image.has(top + row, left + column)
                 ? load(image.at(top + row, left + column) + c, image.channels - c)
                 : splat(0);
    };
    if (is_inside && c + kLanes <= image.channels) {
      transform_square<kSide, kWindowSide>(Transform(), read_inside, write);
    } else {
      transform_square<kSide, kWindowSide>(Transform(), read_anywhere, write);
    }
  }
}

void input_kernel(const Pixels<const float>& input, const Tile& tile, Strided<float> points) {
  pixels_to_points<kWindowSide, InputTransform>(input, tile.row - 1, tile.column - 1, points);
}

void output_gradient_kernel(const Pixels<const float>& gradient, const Tile& tile,
                            Strided<float> points) {
  pixels_to_points<kTileSide, OutputGradientTransform>(gradient, tile.row, tile.column, points);
}

HWY_INLINE Vector read_point(Strided<const float> points, int row, int column, int64_t channel) {
  const float* const from = points[row * kWindowSide + column] + channel;
  prefetch(from + kAhead);
  return load(from);
}

void output_kernel(Strided<const float> points, Tile tile, TileOutput output) {
  const int64_t channels = output.pixels.channels;
  for (int64_t c = 0; c < channels; c += kLanes) {
    const Vector bias = output.bias != nullptr ? load(output.bias + c, channels - c) : splat(0);
    transform_square<kWindowSide, kTileSide>(
        OutputTransform(),
        [&](int row, int column) HWY_ATTR { return read_point(points, row, column, c); },
        [&](int row, int column, Vector value) HWY_ATTR {
          if ((tile.written >> (row * kTileSide + column) & 1) == 0) return;
          float* const to = output.pixels.at(tile.row + row, tile.column + column) + c;
          prefetch(to + kTileSide * channels);
          value = hn::Add(value, bias);
          if (output.addend != nullptr)
            value = hn::Add(value, load(output.addend + (to - output.pixels.data), channels - c));
          store(output.relu ? relu(value) : value, to, channels - c);
        });
  }
}

void weight_kernel(Strided<const float> taps, int64_t channels, Strided<float> points) {
  for (int64_t c = 0; c < channels; c += kLanes) {
    transform_square<3, kWindowSide>(
        WeightTransform(),
        [&](int row, int column) HWY_ATTR { return load(taps[row * 3 + column] + c); },
        [&](int row, int column, Vector value) HWY_ATTR {
          float* const to = points[row * kWindowSide + column] + c;
          prefetch(to + kAhead);
          store(value, to);
        });
  }
}

void weight_gradient_kernel(Strided<const float> points, int64_t channels, TapOutput output) {
  for (int64_t c = 0; c < channels; c += kLanes) {
    transform_square<kWindowSide, 3>(
        WeightGradientTransform(),
        [&](int row, int column) HWY_ATTR { return read_point(points, row, column, c); },
        [&](int row, int column, Vector value) HWY_ATTR {
          float* const to = output.taps[row * 3 + column] + c;
          prefetch(to + kAhead);
          store(plus(output.adds ? load(to, channels - c) : splat(0), output.scale, value), to,
                channels - c);
        });
  }
}

}  // namespace
}  // namespace goshawk::ops::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace goshawk::ops {

HWY_EXPORT(input_kernel);
HWY_EXPORT(output_gradient_kernel);
HWY_EXPORT(output_kernel);
HWY_EXPORT(weight_kernel);
HWY_EXPORT(weight_gradient_kernel);

void transform_input(const Pixels<const float>& input, const Tile& tile, Strided<float> points) {
  HWY_DYNAMIC_DISPATCH(input_kernel)(input, tile, points);
}

void transform_output_gradient(const Pixels<const float>& gradient, const Tile& tile,
                               Strided<float> points) {
  HWY_DYNAMIC_DISPATCH(output_gradient_kernel)(gradient, tile, points);
}

void transform_output(Strided<const float> points, const Tile& tile, const TileOutput& output) {
  HWY_DYNAMIC_DISPATCH(output_kernel)(points, tile, output);
}

void transform_weight(Strided<const float> taps, int64_t channels, Strided<float> points) {
  HWY_DYNAMIC_DISPATCH(weight_kernel)(taps, channels, points);
}

void transform_weight_gradient(Strided<const float> points, int64_t channels,
                               const TapOutput& output) {
  HWY_DYNAMIC_DISPATCH(weight_gradient_kernel)(points, channels, output);
}

}  // namespace goshawk::ops
#endif
