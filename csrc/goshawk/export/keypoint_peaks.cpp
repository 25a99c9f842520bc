#include "goshawk/export/keypoint_peaks.h"

namespace goshawk {
namespace {

constexpr int64_t kBorder = 2;  // the cells that a bicubic filter reads beyond the map

/// [..., side + 4]: what OpenCV's bicubic filter reads for `pixels` [...] of so many `lengths`.
Tensor cubic_weights(const Tensor& pixels, const Tensor& lengths, int64_t side) {
  constexpr double kA = -0.75;
  const Tensor place = ((pixels + 0.5) * side / lengths - 0.5).unsqueeze(-1);
  const Tensor taps = place.floor() + at::arange(-1, 3);
  const Tensor gap = (taps - place).abs();
  const Tensor weights = at::where(gap <= 1, (gap * (kA + 2) - (kA + 3)) * gap * gap + 1,
                                   ((gap * kA - 5 * kA) * gap + 8 * kA) * gap - 4 * kA);
  return (place * at::zeros({side + 2 * kBorder}))
      .scatter(-1, taps.to(at::kLong) + kBorder, weights);
}

/// [R, J]: the softmax, summed over the 5×5 cells around the best.
Tensor confidences(const Tensor& heat_maps) {
  const int64_t side = heat_maps.size(2);
  const Tensor logits = heat_maps.flatten(2);
  const Tensor best = logits.argmax(2, /*keepdim=*/true);
  const auto is_near = [&](const Tensor& cell) {
    return ((at::arange(side) - cell).abs() <= 2).to(at::kFloat);
  };
  return is_near(best.floor_divide(side))
      .unsqueeze(2)
      .matmul(logits.softmax(2).view_as(heat_maps))
      .matmul(is_near(best % side).unsqueeze(3))
      .flatten(1);
}

}  // namespace

Tensor keypoint_peaks(const Tensor& heat_maps, const Tensor& edges, int64_t longest) {
  constexpr int64_t kCandidates = 8;
  const int64_t side = heat_maps.size(2);
  const int64_t samples = 2 * side;
  const Tensor cells = at::arange(-kBorder, side + kBorder).clamp(0, side - 1);
  const Tensor maps = heat_maps.index_select(2, cells).index_select(3, cells);
  const Tensor sizes = (edges.slice(1, 2) - edges.slice(1, 0, 2)).clamp_min(1);
  const auto of_box = [](const Tensor& values, int64_t axis) {
    return values.select(1, axis).view({-1, 1, 1});
  };
  const std::array lengths = {of_box(sizes.ceil(), 0), of_box(sizes.ceil(), 1)};
  const auto pixel_of = [&](const Tensor& sample, int64_t axis) {
    return ((sample + 0.5) * lengths[axis] / samples).floor();
  };
  const auto grid = [&](int64_t axis) {
    return cubic_weights(pixel_of(at::arange(samples), axis), lengths[axis], side);
  };
  const Tensor best =
      std::get<1>(grid(1).matmul(maps).matmul(grid(0).mT()).flatten(2).topk(kCandidates, 2));

  const int64_t reach = longest / samples + 1;
  const auto around = [&](const Tensor& sample,
                          int64_t axis) {  // [R, J, candidates · (2 · reach + 1)]
    const Tensor pixels = pixel_of(sample, axis).unsqueeze(3) + at::arange(-reach, reach + 1);
    return pixels.flatten(2).clamp_min(0).minimum(lengths[axis] - 1);
  };
  const std::array pixels = {around(best % samples, 0), around(best.floor_divide(samples), 1)};
  const auto by_candidate = [](const Tensor& rows) { return rows.unflatten(2, {kCandidates, -1}); };
  const Tensor values = by_candidate(cubic_weights(pixels[1], lengths[1], side).matmul(maps))
                            .matmul(by_candidate(cubic_weights(pixels[0], lengths[0], side)).mT());
  const int64_t window = 2 * reach + 1;
  const Tensor peak = values.flatten(2).argmax(2, /*keepdim=*/true);
  const auto coordinate = [&](const Tensor& index, int64_t axis) {
    return of_box(edges, axis) +
           (pixels[axis].gather(2, index) + 0.5) * of_box(sizes, axis) / lengths[axis];
  };
  return at::cat({coordinate(peak.floor_divide(window * window) * window + peak % window, 0),
                  coordinate(peak.floor_divide(window), 1), confidences(heat_maps).unsqueeze(2)},
                 2);
}

}  // namespace goshawk
