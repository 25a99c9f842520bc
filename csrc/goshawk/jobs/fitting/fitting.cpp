#include "goshawk/jobs/fitting/fitting.h"

#include <fmt/ranges.h>
#include "goshawk/config/value.h"
#include "goshawk/data/transforms/objects.h"

namespace goshawk {

Fitting::Fitting(Config& fitted, std::span<const Dataset> training) : config(fitted) {
  for (const Dataset& dataset : training) {
    for (const Image& image : dataset.images) {
      const bool is_dropped = config.datasets.drop_empty_images &&
                              std::ranges::none_of(image.objects, [&](const Object& object) {
                                return is_trainable(object, image);
                              });
      if (!image.unreadable && !is_dropped) images.push_back(&image);
    }
  }
}

bool Fitting::is_open(std::initializer_list<std::string> keys) const {
  return std::ranges::none_of(keys, [&](const std::string& key) {
    return config.user_keys.contains(key) || config.kept_keys.contains(key);
  });
}

void Fitting::choose(const std::vector<std::pair<std::string, std::string>>& values,
                     const std::string& reason) {
  const std::map<std::string, std::string> present = values_in(to_yaml(config));
  std::vector<std::string> changes;
  for (const auto& [key, value] : values) {
    if (!is_open({key}) || config::equivalent({present.at(key)}, {value})) continue;
    goshawk::choose(config, key, value);
    changes.push_back(fmt::format("{} {}", key, value));
  }
  if (!changes.empty()) choices_.push_back(fmt::format("{}: {}", reason, fmt::join(changes, ", ")));
}

std::vector<double> Fitting::of_objects(
    const std::function<double(const Image&, const Rect&)>& measure) const {
  std::vector<double> values;
  for (const Image* image : images) {
    for (const Object& object : image->objects) {
      if (is_trainable(object, *image)) values.push_back(measure(*image, object.box));
    }
  }
  std::ranges::sort(values);
  return values;
}

std::vector<double> Fitting::object_sizes(const InputOptions& input) const {
  return of_objects([&](const Image& image, const Rect& box) {
    return std::sqrt(box.area()) * test_scale(image, input);
  });
}

double quantile(std::span<const double> sorted, double fraction) {
  return sorted[std::lround(fraction * static_cast<double>(sorted.size() - 1))];
}

double test_scale(const Image& image, const InputOptions& input) {
  const auto seen = [&](int side) -> double {
    return input.tile_side > 0 ? std::min(side, input.tile_side) : side;
  };
  const auto [shorter, longer] = std::minmax({seen(image.width), seen(image.height)});
  if (input.is_square()) return input.test_short_side / std::sqrt(shorter * longer);
  return std::min(input.test_short_side / shorter, input.test_long_side / longer);
}

}  // namespace goshawk
