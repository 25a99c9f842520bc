#pragma once

// The arguments of the CPU and CUDA kernels of deformable attention, and their geometry. It
// includes no LibTorch.

#include <cmath>
#include <cstdint>
#include "goshawk/base/host_device.h"

namespace goshawk::ops {

/// One pass of `deformable_attention`. A sample is one point that one head of one query reads; they
/// are counted by image, query, head, level and point.
struct AttentionArgs {
  static constexpr int kMostLevels = 8;

  struct Level {
    int height;
    int width;
    int64_t first;  // among an image's cells
  };

  const float* values;     // [images, cells, heads, channels]
  const float* locations;  // [samples, 2]: x and y, from 0 to 1 across the level
  const float* weights;    // [samples]
  float* result;           // [images, queries, heads, channels]; backward, its gradient

  // Null in the forward pass.
  float* value_gradient;  // zeros at the start
  float* location_gradient;
  float* weight_gradient;

  int64_t images;
  int64_t cells;
  int64_t queries;
  int heads;
  int channels;
  int levels;
  int points;
  Level level[kMostLevels];  // NOLINT(*-avoid-c-arrays): std::array has no device functions

  /// Of the result, each of `channels`.
  GOSHAWK_HOST_DEVICE int64_t rows() const { return images * queries * heads; }
  GOSHAWK_HOST_DEVICE int samples_of_row() const { return levels * points; }
};

/// The four cells around one sample.
class AttentionSample {
 public:
  struct Corner {
    bool inside;   // else it reads as zero, and `cell` must not be used
    int64_t cell;  // of the head's first channel, in the values
    float weight;
    float derivative_x;  // of the weight, with respect to the location
    float derivative_y;
  };

  GOSHAWK_HOST_DEVICE AttentionSample(const AttentionArgs& args, int64_t index)
      : level_(args.level[index / args.points % args.levels]),
        step_(int64_t{args.heads} * args.channels),
        x_(position(args.locations[2 * index], level_.width)),
        y_(position(args.locations[2 * index + 1], level_.height)) {
    const int64_t row = index / args.samples_of_row();
    map_ = (row / args.heads / args.queries * args.cells + level_.first) * step_ +
           row % args.heads * args.channels;
  }

  /// `which` is from 0 to 3.
  GOSHAWK_HOST_DEVICE Corner corner(int which) const {
    const bool lower = which >= 2;
    const bool right = which % 2 == 1;
    const int row = static_cast<int>(floorf(y_)) + (lower ? 1 : 0);
    const int column = static_cast<int>(floorf(x_)) + (right ? 1 : 0);
    const float along_y = 1 - fabsf(y_ - static_cast<float>(row));
    const float along_x = 1 - fabsf(x_ - static_cast<float>(column));
    return {.inside = row >= 0 && row < level_.height && column >= 0 && column < level_.width,
            .cell = map_ + (int64_t{row} * level_.width + column) * step_,
            .weight = along_y * along_x,
            .derivative_x = (right ? along_y : -along_y) * static_cast<float>(level_.width),
            .derivative_y = (lower ? along_x : -along_x) * static_cast<float>(level_.height)};
  }

 private:
  /// In cells. Any location further out, or NaN, reads as little as one that is two cells outside.
  GOSHAWK_HOST_DEVICE static float position(float location, int cells) {
    return fminf(fmaxf(location * static_cast<float>(cells) - 0.5F, -2), static_cast<float>(cells));
  }

  AttentionArgs::Level level_;
  int64_t step_;
  float x_;
  float y_;
  int64_t map_;
};

/// A sample's gradients, gathered from its corners.
struct AttentionGradients {
  float x = 0;
  float y = 0;
  float weight = 0;

  /// `dot` is the dot product of the corner's channels with the result's gradient.
  GOSHAWK_HOST_DEVICE void add(const AttentionSample::Corner& corner, float dot) {
    x += corner.derivative_x * dot;
    y += corner.derivative_y * dot;
    weight += corner.weight * dot;
  }

  GOSHAWK_HOST_DEVICE void store(const AttentionArgs& args, int64_t index) const {
    args.location_gradient[2 * index] = args.weights[index] * x;
    args.location_gradient[2 * index + 1] = args.weights[index] * y;
    args.weight_gradient[index] = weight;
  }
};

void deformable_attention_cpu(const AttentionArgs& args);

}  // namespace goshawk::ops
