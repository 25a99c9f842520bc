#include "goshawk/export/preprocessing.h"

#include "goshawk/data/transforms/resize_kernel.h"
#include "goshawk/structures/recording.h"

namespace goshawk {
namespace {

Tensor real(double number) {
  return at::full({}, number, at::kDouble);
}

/// Resizes the first axis of `levels` to `to` with Pillow's filter, and with its very rounding.
/// ONNX's own antialiasing is not in TensorRT.
Tensor resize_first_axis(const Tensor& levels, const SymInt& to) {
  constexpr int64_t kHalf = int64_t{1} << (ResizeFilter::kFractionBits / 2);
  const SymInt from = length_of(levels, 0);
  // Places are in units of 1 / (2 · to) of the input's pixels, and so are whole.
  const SymInt reach = from.max(to) * 2;
  const Tensor centres = (at::arange(to) * 2 + 1).unsqueeze(1) * from;
  const Tensor sources =
      (centres + (to - reach)).clamp_min(0).floor_divide(to * 2) + at::arange(reach / to + 1);
  const Tensor heights =
      (-((sources * 2 + 1) * to - centres).abs() + reach).clamp_min(0) * (sources < from);
  const Tensor weights =
      (heights.to(at::kDouble) / heights.sum(1, /*keepdim=*/true) * (kHalf * kHalf) + 0.5)
          .to(at::kLong);
  // Float32 holds the sums exactly if each weight is split into its upper and lower bits.
  const Tensor halves = at::stack({weights.floor_divide(kHalf), weights % kHalf}, 1).to(at::kFloat);
  const Tensor taps = levels.flatten(1).index_select(0, sources.clamp_max(from - 1).flatten());
  const Tensor sums = halves.matmul(taps.unflatten_symint(0, {to, -1}));
  const Tensor carried = (sums.select(1, 1) / kHalf + kHalf / 2).floor();
  return ((sums.select(1, 0) + carried) / kHalf)
      .floor()
      .clamp_max(255)
      .unflatten_symint(1, {length_of(levels, 1), -1, 3});
}

/// [N, 3, height, width]
Tensor resize(const Tensor& levels, const SymInt& height, const SymInt& width,
              Conventions conventions) {
  if (conventions == Conventions::kTorchvision)
    return at::upsample_bilinear2d_symint(levels.permute({0, 3, 1, 2}), {height, width},
                                          /*align_corners=*/false);
  const Tensor across = resize_first_axis(levels.permute({2, 0, 1, 3}), width);
  return resize_first_axis(across.permute({2, 0, 1, 3}), height).permute({2, 3, 0, 1});
}

/// `size` times `target / side`, rounded down. torchvision does that in float64, where a whole
/// product may come out a hair lower. Not every runtime has that type, so this tells when it would.
Tensor scaled_as_torchvision(const Tensor& size, int target, const Tensor& side) {
  constexpr int kSides = 1 << 14;
  std::vector<float> shortfalls(kSides + 1);  // of the rounded quotient times the side, in 2^-53
  for (int each = 1; each < kSides; ++each)
    shortfalls[each] =
        static_cast<float>(std::ldexp(std::fma(-1.0 * target / each, each, target), 53));
  const Tensor shortfall =
      at::tensor(shortfalls).index_select(0, side.clamp_max(kSides).unsqueeze(0));
  const Tensor whole = (size * target).floor_divide(side);
  const Tensor powers = at::pow(2.0, at::arange(20, at::kFloat));
  const Tensor power_below = (powers * (powers < whole.unsqueeze(1))).amax(1);
  const Tensor falls_short =
      (whole * side == size * target) & (shortfall * whole > power_below * target);
  return whole - falls_short.to(at::kLong);
}

Tensor normalize(const Tensor& rgb, const PixelOptions& options) {
  const auto by_channel = [](const std::vector<double>& values) {
    return at::tensor(values, at::kFloat).view({3, 1, 1});
  };
  return ((options.bgr255 ? rgb.flip(1) : rgb / 255) - by_channel(options.mean)) /
         by_channel(options.deviation);
}

}  // namespace

Tensor resized_sides(const Tensor& size, const InputOptions& options) {
  if (options.is_square()) return at::full({2}, options.test_short_side, at::kLong);
  const Tensor shorter = size.amin(0).to(at::kDouble);
  const Tensor longer = size.amax(0).to(at::kDouble);
  const Tensor short_side = real(options.test_short_side);
  const Tensor long_limit = real(options.test_long_side);
  const bool as_transformers = options.resize_rule == "transformers";
  if (!as_transformers && options.conventions == Conventions::kTorchvision) {
    return at::minimum(scaled_as_torchvision(size, options.test_short_side, size.amin(0)),
                       scaled_as_torchvision(size, options.test_long_side, size.amax(0)))
        .clamp_min(1);
  }
  if (!as_transformers && options.conventions == Conventions::kDetectron2)
    return (size * at::minimum(short_side / shorter, long_limit / longer) + 0.5)
        .to(at::kLong)
        .clamp_min(1);
  const Tensor exact = at::where(longer / shorter * short_side > long_limit,
                                 long_limit * shorter / longer, short_side);
  const Tensor target = exact.round();
  const Tensor new_short = target.to(at::kLong).clamp_min(1);
  Tensor new_long =
      ((as_transformers ? exact : target) * longer / shorter).to(at::kLong).clamp_min(1);
  new_long = as_transformers
                 ? at::where((new_short == size.amin(0)) & (exact >= 1), size.amax(0), new_long)
                 : new_long.masked_fill(target < 1, options.test_long_side);
  return at::where(size[1] < size[0], at::stack({new_long, new_short}),
                   at::stack({new_short, new_long}));
}

Batch preprocess(const Tensor& images, const TestTransforms& transforms, int size_divisibility) {
  const InputOptions& options = transforms.options();
  Tensor size = at::stack({at::full({}, length_of(images, 1), at::kLong),
                           at::full({}, length_of(images, 2), at::kLong)});
  if (transforms.resizes()) size = resized_sides(size, options);
  const SymInt height = integer_in(size[0]);
  const SymInt width = integer_in(size[1]);
  const Tensor levels = images.to(at::kFloat);
  Tensor inputs =
      normalize(transforms.resizes() ? resize(levels, height, width, options.conventions)
                                     : levels.permute({0, 3, 1, 2}),
                options.pixels);
  const auto lack = [&](const SymInt& side) {
    return (side + (size_divisibility - 1)) / size_divisibility * size_divisibility - side;
  };
  if (size_divisibility > 1)
    inputs = at::constant_pad_nd_symint(inputs, {0, lack(width), 0, lack(height)});
  return {.images = inputs,
          .sizes = size.flip(0).to(at::kFloat).expand_symint({length_of(images, 0), 2})};
}

}  // namespace goshawk
