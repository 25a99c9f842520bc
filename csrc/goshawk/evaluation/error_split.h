#pragma once

#include <array>
#include <span>
#include <string>
#include "goshawk/annotations/results.h"

namespace goshawk {

// Where the box AP at an IoU of 0.5 is lost, as in Bolya et al.'s TIDE (2020).

struct ErrorKind {
  const char* key;
  const char* meaning;
  const char* advice;
};

constexpr auto kErrorKinds = std::to_array<ErrorKind>({
    {"wrong_class", "Wrong class",
     "See which classes the confusion matrix mixes up, check their labels, and add images of them or merge them."},
    {"poor_box", "Poor box",
     "Check that the labelled boxes are tight, and train for longer or at a larger size."},
    {"both", "Wrong class and poor box",
     "Train for longer, and check the labels in crowded places."},
    {"duplicate", "Duplicate",
     "Lower the NMS threshold, or train a model that has none for longer."},
    {"background", "Background taken for an object",
     "Look for objects that nobody labelled, with check_dataset --ckpt, and add images of the background that misleads the model."},
    {"missed", "Missed",
     "Add images of such objects, and if they are small, train at a larger size or in tiles."},
});

struct ErrorSplit {
  /// For each of kErrorKinds, what the AP would gain if those errors alone were corrected.
  std::array<double, kErrorKinds.size()> gains{};

  /// What to try, given the AP over all IoUs and that at 0.5.
  std::string advice(double ap, double ap50) const;
};

/// `results` are by image, best first, and the first `limit` of each image count.
ErrorSplit split_errors(const Dataset& truth, std::span<const Result> results, int limit);

}  // namespace goshawk
