#pragma once

#include <span>

#include "goshawk/annotations/dataset.h"

namespace goshawk {

class Digest;

/// What identifies the content of data sets, wherever they lie, and whatever their ids and order.
/// Checkpoints and scores store it, so the way it is worked out must stay as it is.
struct Fingerprint {
  /// Of the classes, the objects, each image's name and sizes, and `sample`. In hex.
  std::string digest;
  int64_t images = 0;
  int64_t objects = 0;
  /// The lowest hashes of the image files, ascending: a bottom-k sketch, which tells how many
  /// images two sets share.
  std::vector<uint64_t> sample;

  /// On one line. `parse` reads it back, and gives nothing for any other text.
  std::string text() const;
  static std::optional<Fingerprint> parse(const std::string& text);

  /// "205 images with 2805 objects"
  std::string summary() const;
};

/// Of sets that have been checked and repaired. Reads a part of at most 256 image files.
Fingerprint fingerprint_of(std::span<const Dataset> datasets);

enum class Likeness {
  kOther,
  kEdited,  // at least half of the images of the smaller set are in both
  kSame,
};

Likeness likeness(const Fingerprint& a, const Fingerprint& b);

/// Adds all that is labelled of an object, but not its id.
void add_labels(Digest& digest, const Object& object, const Dataset& dataset);

}  // namespace goshawk
