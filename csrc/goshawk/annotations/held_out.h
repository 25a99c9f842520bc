#pragma once

#include <limits>
#include <set>
#include <span>
#include "goshawk/annotations/discovery/layouts.h"

namespace goshawk {

/// Which images the runs behind some weights have validated on, by the hashes of their names.
struct SplitRecord {
  std::set<uint64_t> validation;
  /// No image with a lower hash has been trained on.
  uint64_t lowest_trained = std::numeric_limits<uint64_t>::max();

  /// Takes in the sets of one more run.
  void add(std::span<const Dataset> training_sets, std::span<const Dataset> validation_sets);
};

/// Keeps only the training or the validation images, where about `fraction` are for validation.
/// The split depends only on the file names, not on the seed or the order, and few images change
/// sides when more are added. If the set has images that `earlier` validated on, none does: those
/// stay, and only images that were never trained on join them. Throws InputError if there are too
/// few to split.
void keep_part(Dataset& dataset, Purpose purpose, double fraction, const SplitRecord& earlier = {});

}  // namespace goshawk
