#include "goshawk/jobs/fitting/fit_sizes.h"

#include <fmt/ranges.h>
#include <numbers>
#include "goshawk/families/table.h"

namespace goshawk {
namespace {

/// "Small objects" are those that this fraction of all do not exceed.
constexpr double kSmall = 0.25;
// Their sizes in pixels of the network's input.
constexpr double kEnough = 64;   // if they have less, images are enlarged
constexpr double kAmple = 90;    // until they have this
constexpr double kTiny = 10;     // tiles are used if they stay below this
constexpr double kInTiles = 16;  // and then have at least this
/// Of a single feature map, along a side of such an object.
constexpr double kEnoughCells = 2;

constexpr double kMostZoom = 2;          // over the recipe's size
constexpr double kMostUpsampling = 1.2;  // over the images' own
constexpr int kMostOnCpu = 512;          // the short side that a CPU trains on
constexpr int kUsualOnGpu = 800;

/// A square of this many times a photo's short side has as many pixels.
constexpr double kSquareSide = 2 / std::numbers::sqrt3;

int rounded(double side) {
  constexpr int kUnit = 32;
  return kUnit * std::max(static_cast<int>(std::lround(side / kUnit)), 1);
}

double smallest_anchor(const Config& config) {
  const std::optional<AnchorKeys> keys = family_of(config).anchors(config);
  return keys ? std::ranges::min(keys->anchors.sizes.front()) : 0;
}

/// The data as the network sees it in whole images.
struct Seen {
  Seen(const Fitting& fitting, InputOptions whole) : input(std::move(whole)) {
    input.tile_side = 0;
    sizes = fitting.object_sizes(input);
    small = quantile(sizes, kSmall);
    scale = quantile(fitting.of_objects(
                         [&](const Image& image, const Rect&) { return test_scale(image, input); }),
                     0.5);
  }

  InputOptions input;
  std::vector<double> sizes;  // of all objects, sorted
  double small;
  double scale;  // of the usual image
};

int long_side_for(int short_side, const InputOptions& input) {
  const double elongation =
      std::max(static_cast<double>(input.test_long_side) / input.test_short_side, 4.0 / 3);
  return static_cast<int>(std::lround(short_side * elongation));
}

void choose_sizes(Fitting& fitting, int short_side, const std::vector<int>& crop, int tile,
                  const std::string& reason) {
  const InputOptions& input = fitting.config.input;
  const int long_side = long_side_for(short_side, input);
  // Several sizes keep their proportions.
  std::vector<int> sides = input.train_short_sides;
  for (const int largest = std::ranges::max(sides); int& side : sides)
    side = std::max(side * short_side / largest, 1);
  fitting.choose({{"INPUT.MIN_SIZE_TRAIN", fmt::format("{}", sides)},
                  {"INPUT.MAX_SIZE_TRAIN", fmt::to_string(long_side)},
                  {"INPUT.MIN_SIZE_TEST", fmt::to_string(short_side)},
                  {"INPUT.MAX_SIZE_TEST", fmt::to_string(long_side)},
                  {"INPUT.MAX_CROP_TRAIN", fmt::format("{}", crop)},
                  {"INPUT.TILE_SIZE", fmt::to_string(tile)}},
                 reason);
}

/// The factor by which tiles are enlarged.
double scale_of_tiles(const Fitting& fitting, double least) {
  const double own_size = quantile(
      fitting.of_objects([](const Image&, const Rect& box) { return std::sqrt(box.area()); }),
      kSmall);
  return std::min(std::clamp(own_size, least, 2 * least) / own_size, kMostZoom);
}

std::string reason_for_tiles(double small) {
  return fmt::format(
      "A quarter of the objects would be under {:.1f} pixels in a whole image, so it trains on slices and predicts in tiles",
      small);
}

/// A model of square images is made for its resolution, so that stays.
void fit_square(Fitting& fitting) {
  const Seen seen(fitting, fitting.config.input);
  const double scale = scale_of_tiles(fitting, kInTiles);
  if (seen.small < kTiny && scale > kMostZoom * seen.scale) {
    fitting.choose(
        {{"INPUT.TILE_SIZE", fmt::to_string(static_cast<int>(seen.input.test_short_side / scale))}},
        reason_for_tiles(seen.small));
  } else {
    fitting.choose({{"INPUT.TILE_SIZE", "0"}}, "The objects are large enough in whole images");
  }
}

/// Tiles have the pixels of a whole image.
void choose_tiles(Fitting& fitting, const Seen& seen, double scale, const std::string& reason) {
  const int side = rounded(seen.input.test_short_side * kSquareSide);
  choose_sizes(fitting, side, {}, static_cast<int>(side / scale), reason);
}

/// Such a model gains nothing from a larger image, as it places boxes in fractions of that. And
/// since it is the cells that are too coarse, it gains from tiles even beyond the images' own size.
void fit_coarse_map(Fitting& fitting, const Seen& seen, int stride) {
  double scale = kMostZoom * seen.scale;
  if (kMostZoom * seen.small < stride) scale = std::max(scale, scale_of_tiles(fitting, stride));
  choose_tiles(fitting, seen, scale, reason_for_tiles(seen.small));
  if (!seen.input.scale_jitter.empty())
    fitting.choose({{"INPUT.SCALE_JITTER", "[0.5, 1.2]"}},
                   "Whole images are predicted too, at a smaller scale");
}

/// Before any enlarging. Weights of an earlier run bring that run's choices, whose crop or tile
/// was the size that it could afford.
int own_short_side(const InputOptions& input) {
  if (!input.largest_crop.empty()) return input.largest_crop.front();
  return input.tile_side > 0 ? rounded(input.test_short_side / kSquareSide) : input.test_short_side;
}

void fit_short_side(Fitting& fitting, bool is_on_cpu, bool has_trained_anchors) {
  InputOptions usual = fitting.config.input;
  const int of_recipe = own_short_side(usual);
  const int base = is_on_cpu ? std::min(of_recipe, kMostOnCpu) : of_recipe;
  usual.test_long_side = long_side_for(base, usual);
  usual.test_short_side = base;
  const Seen seen(fitting, usual);

  if (const std::optional<int> stride = family_of(fitting.config).single_stride(fitting.config)) {
    if (seen.small < kEnoughCells * *stride) {
      fit_coarse_map(fitting, seen, *stride);
      return;
    }
  }
  const double zoom =
      seen.small < kEnough
          ? std::max(std::min({kAmple / seen.small, kMostUpsampling / seen.scale, kMostZoom}), 1.0)
          : 1;
  if (seen.small * zoom < kTiny && seen.scale * zoom < 1) {
    const double least =
        std::max(kInTiles, has_trained_anchors ? 0.75 * smallest_anchor(fitting.config) : 0);
    choose_tiles(fitting, seen, scale_of_tiles(fitting, least),
                 reason_for_tiles(seen.small * zoom));
    return;
  }

  const int side = zoom > 1 ? std::max(rounded(base * zoom), base) : base;
  const int affordable = is_on_cpu ? base : std::max(base, kUsualOnGpu);
  choose_sizes(
      fitting, side,
      side > affordable ? std::vector{affordable, rounded(affordable * 4.0 / 3)}
                        : std::vector<int>(),
      0,
      fmt::format("At a short side of {}{}, a quarter of the objects are under {:.0f} pixels", base,
                  base < of_recipe ? ", which suits a CPU" : "", seen.small));
  const double large = quantile(seen.sizes, 0.95) * side / base;
  if (side > affordable && 3 * large > affordable && !usual.scale_jitter.empty())
    fitting.choose({{"INPUT.SCALE_JITTER", "[0.4, 1.2]"}},
                   "Large objects fit into the crops only when they are shrunk");
}

}  // namespace

void fit_sizes(Fitting& fitting, bool is_on_cpu, bool has_trained_anchors) {
  if (!fitting.is_open(
          {"INPUT.MIN_SIZE_TRAIN",
           "INPUT.MIN_SIZE_TEST"}))  // an earlier run's weights may have brought either
    fitting.choose({{"INPUT.MAX_CROP_TRAIN", "[]"}, {"INPUT.TILE_SIZE", "0"}},
                   "The size is given for whole images");
  if (!fitting.is_open({"INPUT.MIN_SIZE_TRAIN", "INPUT.MAX_SIZE_TRAIN", "INPUT.MIN_SIZE_TEST",
                        "INPUT.MAX_SIZE_TEST", "INPUT.MAX_CROP_TRAIN", "INPUT.TILE_SIZE"}))
    return;
  if (fitting.config.input.is_square()) {
    fit_square(fitting);
  } else {
    fit_short_side(fitting, is_on_cpu, has_trained_anchors);
  }
}

}  // namespace goshawk
