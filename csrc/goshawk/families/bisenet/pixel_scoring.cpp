#include "goshawk/families/bisenet/pixel_scoring.h"

#include "goshawk/base/activity.h"
#include "goshawk/base/error.h"
#include "goshawk/structures/recording.h"

namespace goshawk {
namespace {

/// [2] int64 on the CPU: a height and a width. As a tensor, it is a variable of an exported graph.
using Size = Tensor;

Size size_of(const Tensor& maps) {
  return at::stack(
      {at::full({}, length_of(maps, 2), at::kLong), at::full({}, length_of(maps, 3), at::kLong)});
}

Tensor real(double number) {
  return at::full({}, number, at::kDouble);
}

Size scaled(const Size& size, const Tensor& scale) {
  return (scale * size.to(at::kDouble)).to(at::kLong).clamp_min(1);
}

/// With `side` at `to`, and the other in proportion.
Size with_side(const Size& size, const Tensor& side, int to) {
  return scaled(size, real(to) / side).masked_fill(size == side, to);
}

Size first_size(Size size, const PixelScoringOptions& options) {
  if (!options.shape.empty()) return at::tensor(options.shape, at::kLong);
  if (options.short_side > 0) size = with_side(size, size.amin(0), options.short_side);
  if (options.long_side == 0) return size;
  const Tensor longer = size.amax(0);
  return at::where(longer > options.long_side, with_side(size, longer, options.long_side), size);
}

Tensor resized(const Tensor& maps, const Size& size, bool align_corners = true) {
  const std::array sides = {integer_in(size[0]), integer_in(size[1])};
  if (sides[0].maybe_as_int() == maps.size(2) && sides[1].maybe_as_int() == maps.size(3) &&
      !length_of(maps, 2).is_symbolic())
    return maps;
  return at::upsample_bilinear2d_symint(maps, sides, align_corners);
}

/// On a CPU, softmax keeps the layout and is quick only along the last axis.
Tensor softmax(const Tensor& logits) {
  return logits.permute({0, 2, 3, 1}).softmax(3).permute({0, 3, 1, 2});
}

class Scorer {
 public:
  Scorer(const BiSeNetV2& network, const PixelScoringOptions& options)
      : network_(network), options_(options) {}

  /// Shrunk so that a map of scores takes no more than 2 GB.
  Size affordable(const Size& size) const {
    const double most = 0x1p29 / static_cast<double>(std::max<int64_t>(network_.classes(), 32));
    return scaled(size, (real(most) / (size[0] * size[1])).sqrt().clamp_max(1));
  }

  /// The images are shown at `seen`, and the scores have the size `result`.
  Tensor whole(const Tensor& images, const Size& seen, const Size& result) const {
    constexpr int64_t kUnit = BiSeNetV2::kSizeDivisibility;
    return probabilities(resized(images, (seen + (kUnit - 1)).floor_divide(kUnit) * kUnit), result);
  }

  Tensor in_windows(const Tensor& images, const Size& size, const Size& result) const {
    if (is_recording())
      throw InputError(
          "TEST.SEMANTIC.MODE is {}, but sliding windows are not exported.\nAdd TEST.SEMANTIC.MODE ss, or msf.",
          options_.mode);
    const auto seen = size.accessor<int64_t, 1>();
    const std::array<int64_t, 2> window = {options_.window[0], options_.window[1]};
    const std::array lack = {std::max<int64_t>(window[0] - seen[0], 0),
                             std::max<int64_t>(window[1] - seen[1], 0)};
    const Tensor padded = at::constant_pad_nd(
        resized(images, size),
        {lack[1] / 2, lack[1] - lack[1] / 2, lack[0] / 2, lack[0] - lack[0] / 2});
    const Tensor sums =
        at::zeros({images.size(0), padded.size(2), padded.size(3), network_.classes()},
                  images.options())
            .permute({0, 3, 1, 2});
    for (const int64_t y : starts(padded.size(2), window[0])) {
      for (const int64_t x : starts(padded.size(3), window[1])) {
        const auto part = [&](const Tensor& maps) {
          return maps.narrow(2, y, window[0]).narrow(3, x, window[1]);
        };
        const Tensor scores = probabilities(part(padded), at::tensor(at::IntArrayRef(window)));
        part(sums).add_(options_.is_multi_scale() ? scores.exp_() : scores);
      }
    }
    return resized(sums.narrow(2, lack[0] / 2, seen[0]).narrow(3, lack[1] / 2, seen[1]), result);
  }

 private:
  /// Two thirds of a window apart, with the last flush with the edge.
  static std::vector<int64_t> starts(int64_t length, int64_t window) {
    std::vector<int64_t> all;
    for (int64_t start = 0; start + window < length; start += at::divup(2 * window, 3))
      all.push_back(start);
    all.push_back(length - window);
    return all;
  }

  /// With those of the mirror image added, if there are several scales.
  Tensor probabilities(const Tensor& images, const Size& result) const {
    const auto of_logits = [&](const Tensor& logits) {
      note_progress();
      return softmax(resized(resized(logits, size_of(images), /*align_corners=*/false), result));
    };
    Tensor scores = of_logits(network_.logits(images));
    if (options_.is_multi_scale()) scores.add_(of_logits(network_.logits(images.flip(3)).flip(3)));
    return scores;
  }

  const BiSeNetV2& network_;
  const PixelScoringOptions& options_;
};

}  // namespace

Tensor pixel_scores(const BiSeNetV2& network, const Tensor& images,
                    const PixelScoringOptions& options) {
  const Scorer scorer(network, options);
  const Size result = scorer.affordable(size_of(images));
  const Tensor input = resized(images, scorer.affordable(first_size(size_of(images), options)),
                               /*align_corners=*/false);
  Tensor sums;
  for (const double scale : options.is_multi_scale() ? options.scales : std::vector{1.0}) {
    const Size seen = scorer.affordable(scaled(size_of(input), real(scale)));
    const Tensor scores = options.slides() ? scorer.in_windows(input, seen, result)
                                           : scorer.whole(input, seen, result);
    sums = sums.defined() ? sums.add_(scores) : scores;
  }
  return sums;
}

}  // namespace goshawk
