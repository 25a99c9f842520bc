#pragma once

// Which of Winograd's tiles a convolution works on. Images are numbered through all batches.

#include <span>
#include <vector>

#include "goshawk/ops/winograd/winograd_tiles.h"
#include "goshawk/structures/boxes.h"

namespace goshawk::ops {

/// `batches` are [N, C, H, W], channels last.
template <typename Float>
std::vector<Pixels<Float>> images_of(at::TensorList batches) {
  std::vector<Pixels<Float>> images;
  for (const Tensor& batch : batches) {
    for (int64_t i = 0; i < batch.size(0); ++i) {
      images.push_back({.data = batch.data_ptr<float>() + i * (batch.numel() / batch.size(0)),
                        .height = static_cast<int>(batch.size(2)),
                        .width = static_cast<int>(batch.size(3)),
                        .channels = batch.size(1)});
    }
  }
  return images;
}

std::vector<Tile> all_tiles(std::span<const Pixels<const float>> images);

/// Tiles that write just the pixels within `reach` of a marked one. `marks` are [N, H, W] bool.
std::vector<Tile> tiles_near(at::TensorList marks, int reach);

/// Clears each image that `tiles` do not write whole.
void zero_unwritten(std::span<const Pixels<float>> images, std::span<const Tile> tiles);

}  // namespace goshawk::ops
