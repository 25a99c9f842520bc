#pragma once

#include <span>
#include "goshawk/annotations/results.h"

namespace goshawk {

/// A label that a model's detections cast doubt on, or one that seems to be lacking.
struct LabelMistake {
  enum class Kind { kMissing, kWrongClass, kBadlyPlaced };

  Kind kind{};
  double doubt = 0;           // from 0 to 1; it ranks them, and is no probability
  std::optional<int> object;  // index into the image's; nothing if it is missing
  Result detection;           // what the model would label there
};

/// "missing", "wrong class" or "badly placed".
const char* name_of(LabelMistake::Kind kind);

/// In one image, given its detections, best first. `categories` are the data set's, and have a
/// threshold if the model knows them.
std::vector<LabelMistake> find_label_mistakes(const Image& image,
                                              std::span<const Result> detections,
                                              std::span<const Category> categories);

/// How much a model would learn from an image's labels: the sum over its most doubtful detections.
/// One counts most at its class's threshold, and by the `weights` of the classes.
double value_of_labelling(std::span<const Result> detections, std::span<const Category> classes,
                          std::span<const double> weights);

}  // namespace goshawk
