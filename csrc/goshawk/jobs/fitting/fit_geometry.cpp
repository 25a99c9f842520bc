#include "goshawk/jobs/fitting/fit_geometry.h"

#include "goshawk/config/schema.h"
#include "goshawk/families/table.h"

namespace goshawk {

void fit_anchors(Fitting& fitting) {
  const std::optional<AnchorKeys> keys = family_of(fitting.config).anchors(fitting.config);
  if (!keys) return;
  const AnchorOptions& anchors = keys->anchors;
  const std::string section = keys->section;

  const std::vector<double> sizes = fitting.object_sizes(fitting.config.input);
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
