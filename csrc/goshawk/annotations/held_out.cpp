#include "goshawk/annotations/held_out.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "goshawk/base/error.h"
#include "goshawk/base/random.h"

namespace goshawk {
namespace {

/// Roboflow's augmented copies of an image differ only after ".rf.", and must stay together.
uint64_t hash_of(const Image& image) {
  const std::string name = std::filesystem::path(image.file).filename();
  return Random(0).fork(name.substr(0, name.find(".rf."))).bits();
}

}  // namespace

void SplitRecord::add(std::span<const Dataset> training_sets,
                      std::span<const Dataset> validation_sets) {
  for (const Dataset& dataset : validation_sets) {
    for (const Image& image : dataset.images) validation.insert(hash_of(image));
  }
  for (const Dataset& dataset : training_sets) {
    for (const Image& image : dataset.images) {
      validation.erase(hash_of(image));
      lowest_trained = std::min(lowest_trained, hash_of(image));
    }
  }
}

void keep_part(Dataset& dataset, Purpose purpose, double fraction, const SplitRecord& earlier) {
  std::set<uint64_t> hashes;
  for (const Image& image : dataset.images) hashes.insert(hash_of(image));
  if (hashes.size() < 2) {
    throw InputError(
        "{} has too few images to hold any out for validation.\nSet DATASETS.VAL_FRACTION to 0, or give DATASETS.TEST.",
        dataset.file.string());
  }
  const int64_t held =
      std::max<int64_t>(std::llround(fraction * static_cast<double>(hashes.size())), 1);
  std::set<uint64_t> validation(hashes.begin(), std::next(hashes.begin(), held));
  std::vector<uint64_t> kept;
  std::ranges::set_intersection(hashes, earlier.validation, std::back_inserter(kept));
  if (!kept.empty() && kept.size() < hashes.size()) {
    validation.erase(validation.lower_bound(earlier.lowest_trained), validation.end());
    validation.insert(kept.begin(), kept.end());
  }
  const bool training = purpose == Purpose::kTrain;
  std::erase_if(dataset.images, [&](const Image& image) {
    return validation.contains(hash_of(image)) == training;
  });
  if (!training) dataset.name += "_held_out";
}

}  // namespace goshawk
