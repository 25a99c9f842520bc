#include "goshawk/ops/winograd/tiling.h"

#include <algorithm>
#include <bit>

namespace goshawk::ops {
namespace {

template <typename Wanted>
void add_tiles(int64_t image, int height, int width, const Wanted& is_wanted,
               std::vector<Tile>& tiles) {
  for (int top = 0; top < height; top += kTileSide) {
    for (int left = 0; left < width; left += kTileSide) {
      Tile tile{.image = image, .row = top, .column = left};
      for (int y = 0; y < std::min(kTileSide, height - top); ++y) {
        for (int x = 0; x < std::min(kTileSide, width - left); ++x)
          tile.written |= is_wanted(top + y, left + x) ? 1 << (y * kTileSide + x) : 0;
      }
      if (tile.written != 0) tiles.push_back(tile);
    }
  }
}

bool is_near_mark(const Pixels<const bool>& marks, int row, int column, int reach) {
  if (*marks.at(row, column)) return true;
  for (int y = row - reach; y <= row + reach; ++y) {
    for (int x = column - reach; x <= column + reach; ++x) {
      if (marks.has(y, x) && *marks.at(y, x)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<Tile> all_tiles(std::span<const Pixels<const float>> images) {
  std::vector<Tile> tiles;
  for (int64_t number = 0; const auto& image : images)
    add_tiles(number++, image.height, image.width, [](int, int) { return true; }, tiles);
  return tiles;
}

std::vector<Tile> tiles_near(at::TensorList marks, int reach) {
  std::vector<Tile> tiles;
  int64_t number = 0;
  for (const Tensor& batch : marks) {
    for (const Tensor& marked : batch.unbind()) {
      const Pixels<const bool> image{.data = marked.const_data_ptr<bool>(),
                                     .height = static_cast<int>(marked.size(0)),
                                     .width = static_cast<int>(marked.size(1)),
                                     .channels = 1};
      add_tiles(
          number++, image.height, image.width,
          [&](int row, int column) { return is_near_mark(image, row, column, reach); }, tiles);
    }
  }
  return tiles;
}

void zero_unwritten(std::span<const Pixels<float>> images, std::span<const Tile> tiles) {
  std::vector<int64_t> written(images.size());
  for (const Tile& tile : tiles) written[tile.image] += std::popcount(tile.written);
  for (size_t i = 0; i < images.size(); ++i) {
    const int64_t pixels = int64_t{images[i].height} * images[i].width;
    if (written[i] < pixels) at::from_blob(images[i].data, {pixels * images[i].channels}).zero_();
  }
}

}  // namespace goshawk::ops
