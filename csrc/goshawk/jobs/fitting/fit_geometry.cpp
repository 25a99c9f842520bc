#include "goshawk/jobs/fitting/fit_geometry.h"

#include <fmt/ranges.h>
#include "goshawk/config/schema.h"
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

constexpr double kMostZoom = 2;          // over the recipe's size
constexpr double kMostUpsampling = 1.2;  // over the images' own
constexpr int kMostOnCpu = 512;          // the short side that a CPU trains on
constexpr int kUsualOnGpu = 800;

double size_of(const Rect& box) {
  return std::sqrt(box.width * box.height);
}

int rounded(double side) {
  constexpr int kUnit = 32;
  return kUnit * std::max(static_cast<int>(std::lround(side / kUnit)), 1);
}

std::vector<double> object_sizes(const Fitting& fitting, const InputOptions& input) {
  return fitting.of_objects(
      [&](const Image& image, const Rect& box) { return size_of(box) * test_scale(image, input); });
}

double smallest_anchor(const Config& config) {
  const std::optional<AnchorKeys> keys = family_of(config).anchors(config);
  return keys ? std::ranges::min(keys->anchors.sizes.front()) : 0;
}

void choose_sizes(Fitting& fitting, int short_side, int long_side, const std::vector<int>& crop,
                  int tile, const std::string& reason) {
  const InputOptions& input = fitting.config.input;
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
      fitting.of_objects([](const Image&, const Rect& box) { return size_of(box); }), kSmall);
  return std::min(std::clamp(own_size, least, 2 * least) / own_size, kMostZoom);
}

std::string reason_for_tiles(double small) {
  return fmt::format(
      "A quarter of the objects would be under {:.1f} pixels in a whole image, so it trains on slices and predicts in tiles",
      small);
}

/// Such a model is made for its resolution, so that stays.
void fit_square(Fitting& fitting) {
  InputOptions whole = fitting.config.input;
  whole.tile_side = 0;
  const double small = quantile(object_sizes(fitting, whole), kSmall);
  const double scale = scale_of_tiles(fitting, kInTiles);
  const double usual_scale = quantile(
      fitting.of_objects([&](const Image& image, const Rect&) { return test_scale(image, whole); }),
      0.5);
  if (small < kTiny && scale > kMostZoom * usual_scale) {
    fitting.choose(
        {{"INPUT.TILE_SIZE", fmt::to_string(static_cast<int>(whole.test_short_side / scale))}},
        reason_for_tiles(small));
  } else {
    fitting.choose({{"INPUT.TILE_SIZE", "0"}}, "The objects are large enough in whole images");
  }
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
    return;
  }
  // Weights of an earlier run bring that run's choices, whose crop was the size that it could
  // afford.
  InputOptions usual = fitting.config.input;
  const double elongation =
      std::max(static_cast<double>(usual.test_long_side) / usual.test_short_side, 4.0 / 3);
  const int of_recipe =
      usual.largest_crop.empty() ? usual.test_short_side : usual.largest_crop.front();
  const int base = is_on_cpu ? std::min(of_recipe, kMostOnCpu) : of_recipe;
  const auto long_side = [&](int side) { return static_cast<int>(std::lround(side * elongation)); };
  usual.test_short_side = base;
  usual.test_long_side = long_side(base);
  usual.tile_side = 0;

  const double small = quantile(object_sizes(fitting, usual), kSmall);
  const double own_zoom = quantile(fitting.of_objects([&](const Image& image, const Rect&) {
    return 1 / test_scale(image, usual);
  }),
                                   0.5);
  const double zoom =
      small < kEnough
          ? std::max(std::min({kAmple / small, kMostUpsampling * own_zoom, kMostZoom}), 1.0)
          : 1;

  if (small * zoom < kTiny && own_zoom > zoom) {
    const double scale = scale_of_tiles(
        fitting,
        std::max(kInTiles, has_trained_anchors ? 0.75 * smallest_anchor(fitting.config) : 0));
    const int side = rounded(base * std::sqrt(4.0 / 3));
    choose_sizes(fitting, side, long_side(side), {}, static_cast<int>(side / scale),
                 reason_for_tiles(small * zoom));
    return;
  }

  const int side = zoom > 1 ? std::max(rounded(base * zoom), base) : base;
  const int affordable = is_on_cpu ? base : std::max(base, kUsualOnGpu);
  choose_sizes(
      fitting, side, long_side(side),
      side > affordable ? std::vector{affordable, rounded(affordable * 4.0 / 3)}
                        : std::vector<int>(),
      0,
      fmt::format("At a short side of {}{}, a quarter of the objects are under {:.0f} pixels", base,
                  base < of_recipe ? ", which suits a CPU" : "", small));
  const double large = quantile(object_sizes(fitting, usual), 0.95) * side / base;
  if (side > affordable && 3 * large > affordable && !usual.scale_jitter.empty())
    fitting.choose({{"INPUT.SCALE_JITTER", "[0.4, 1.2]"}},
                   "Large objects fit into the crops only when they are shrunk");
}

void fit_anchors(Fitting& fitting) {
  const std::optional<AnchorKeys> keys = family_of(fitting.config).anchors(fitting.config);
  if (!keys) return;
  const AnchorOptions& anchors = keys->anchors;
  const std::string section = keys->section;

  const std::vector<double> sizes = object_sizes(fitting, fitting.config.input);
  const double least = std::max(quantile(sizes, 0.05), 1.5 * anchors.strides.front());
  if (const auto steps = static_cast<double>(anchors.sizes.size() - 1);
      steps > 0 && least < 0.8 * anchors.sizes.front().front()) {
    // Each level keeps at least an octave, and the last still holds the largest objects.
    const double most = std::max(least * std::exp2(steps),
                                 std::min(quantile(sizes, 0.99), anchors.sizes.back().front()));
    std::vector<int64_t> by_level(anchors.sizes.size());
    for (int level = 0; int64_t& size : by_level)
      size = std::llround(least * std::pow(most / least, level++ / steps));
    fitting.choose({{section + ".ANCHOR_SIZES", fmt::format("{}", by_level)}},
                   fmt::format("The smallest twentieth of the objects are under {:.0f} pixels",
                               quantile(sizes, 0.05)));
  }

  // The usual anchors, of up to twice the height or width, match objects of up to four times.
  constexpr double kThin = 4;
  static constexpr double kThinnest = 16;
  const std::vector<double> ratios = fitting.of_objects([](const Image&, const Rect& box) {
    return std::clamp(box.height / box.width, 1 / kThinnest, kThinnest);
  });
  const double low = quantile(ratios, 0.1);
  const double high = quantile(ratios, 0.9);
  if (low >= 1 / kThin && high <= kThin) return;
  const double middle = std::sqrt(low * high);
  fitting.choose(
      {{section + ".ASPECT_RATIOS",
        fmt::format("[{:.3g}, {:.3g}, {:.3g}]", std::min(low, middle / 1.5), middle,
                    std::max(high, middle * 1.5))}},
      fmt::format("Most objects are from {:.2g} to {:.2g} times as high as they are wide", low,
                  high));
}

void keep_trained_anchors(Fitting& fitting, const std::string& trained_with) {
  const std::optional<AnchorKeys> keys = family_of(fitting.config).anchors(fitting.config);
  if (!keys) return;
  std::vector<std::pair<std::string, std::string>> values;
  for (const auto& [key, value] : values_in(trained_with)) {
    if (key == std::string(keys->section) + ".ANCHOR_SIZES" ||
        key == std::string(keys->section) + ".ASPECT_RATIOS")
      values.emplace_back(key, value);
  }
  fitting.choose(values, "The weights were trained with these anchors");
}

void fit_caps(Fitting& fitting) {
  constexpr size_t kUnit = 100;
  Config& config = fitting.config;
  const std::optional<DetectionLimit> keys = family_of(config).detection_limit(config);
  if (!keys) return;
  size_t most = 0;
  for (const Image* image : fitting.images) most = std::max(most, image->objects.size());
  // With room for a more crowded image than any of these, and for some wrong detections.
  const auto wanted = static_cast<int>((most * 3 / 2 + kUnit - 1) / kUnit * kUnit);
  const auto limit = config::value_of<int>(config, keys->key);
  if (limit <= 0 || limit >= wanted || !fitting.is_open({keys->key})) return;

  std::vector<std::pair<std::string, std::string>> values = {{keys->key, fmt::to_string(wanted)}};
  for (const auto* caps : {&keys->caps, &keys->training_caps}) {
    for (const auto& [key, per_detection] : *caps) {
      if (config::value_of<int>(config, key) < per_detection * wanted)
        values.emplace_back(key, fmt::to_string(per_detection * wanted));
    }
  }
  fitting.choose(values, fmt::format("An image has {} objects", most));
}

}  // namespace goshawk
