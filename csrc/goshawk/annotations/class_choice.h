#pragma once

#include <map>
#include <span>

#include "goshawk/annotations/dataset.h"

namespace goshawk {

/// Which categories become classes, and under which names. docs/data.md has the rules. Names that
/// differ only by outer spaces or Unicode normal form are the same name, here and in a data set.
struct ClassChoice {
  std::vector<std::string> keep;               // DATASETS.CLASSES
  std::map<std::string, std::string> renames;  // DATASETS.CLASS_MAP

  bool empty() const { return keep.empty() && renames.empty(); }
  bool operator==(const ClassChoice&) const = default;

  /// With each name as `normal_name` spells it. Throws InputError if one then has two rules.
  ClassChoice normalised() const;
};

/// Replaces the entries that are ids of `categories` by their names, so that they mean the same in
/// a file that numbers its categories otherwise. Throws InputError if an id has two names.
ClassChoice with_ids_as_names(const ClassChoice& as_typed, std::span<const Category> categories);

/// The entries of `keep`, and of `renames`, that match none of `categories`. `choice` is
/// normalised.
std::vector<std::string> unmatched_classes(const ClassChoice& choice,
                                           std::span<const Category> categories);
std::vector<std::string> unmatched_renames(const ClassChoice& choice,
                                           std::span<const Category> categories);

/// Renames, drops and ignores categories and their objects. Categories that then share a name
/// become one, which keeps one of their ids. An exporter's placeholder category is marked.
void choose_classes(Dataset& dataset, const ClassChoice& as_typed);

}  // namespace goshawk
