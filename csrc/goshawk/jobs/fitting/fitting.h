#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>
#include "goshawk/annotations/dataset.h"
#include "goshawk/config/config.h"

namespace goshawk {

/// What the steps of `fit_recipe` share: the config, the data, and the choices so far.
class Fitting {
 public:
  /// Keeps references to the config and the data.
  Fitting(Config& fitted, std::span<const Dataset> training);

  /// Whether neither the user nor an earlier run has set any of these.
  bool is_open(std::initializer_list<std::string> keys) const;

  /// Sets those of the keys that are open, and notes the reason if that changes any.
  void choose(const std::vector<std::pair<std::string, std::string>>& values,
              const std::string& reason);

  /// A sentence for each choice.
  const std::vector<std::string>& choices() const { return choices_; }

  /// Sorted: `measure(image, box)` of each object that is trained on.
  std::vector<double> of_objects(
      const std::function<double(const Image&, const Rect&)>& measure) const;
  /// Sorted: their sizes in pixels of the network's input, when it is tested with `input`.
  std::vector<double> object_sizes(const InputOptions& input) const;

  Config& config;
  std::vector<const Image*> images;  // the readable ones

 private:
  std::vector<std::string> choices_;
};

/// The value that this fraction of `sorted`, which is not empty, does not exceed.
double quantile(std::span<const double> sorted, double fraction);

/// The factor by which an image, or a tile of it, is resized for testing.
double test_scale(const Image& image, const InputOptions& input);

}  // namespace goshawk
