#pragma once

#include "goshawk/annotations/class_choice.h"
#include "goshawk/annotations/discovery/layouts.h"
#include "goshawk/annotations/held_out.h"
#include "goshawk/config/config.h"

namespace goshawk {

/// What to do about a catalog name whose files are not on this machine.
enum class IfAbsent { kFail, kSkip };

/// The kind of labels that a format has.
Labels labels_of(Format format);

/// That of the weights which a job starts from. Images are held out as it says.
const SplitRecord& earlier_split_of(const Config& config);

/// `trained_with` is the config of the weights. The split is not kept if the user now asks for
/// another fraction.
void keep_split(Config& config, const SplitRecord& split, const std::string& trained_with);

/// Reads the sets that the config names for this purpose, locates their images, and holds out any
/// part of them. Throws InputError for a set with other labels than the `wanted`.
std::vector<Dataset> read_datasets(const Config& config, Labels wanted, Purpose purpose,
                                   IfAbsent if_absent);

/// Only the categories of those sets, or nothing unless all can be found.
std::vector<Dataset> annotations_at_hand(const Config& config, Labels wanted, Purpose purpose);

std::vector<Category> categories_of(std::span<const Dataset> datasets);

void choose_in_all(std::vector<Dataset>& datasets, const ClassChoice& choice);

/// DATASETS.CLASSES and DATASETS.CLASS_MAP, with the ids of `training` turned into names. Throws
/// InputError for an entry that matches none of `training` and none of `others`.
ClassChoice class_choice_of(const Config& config, std::span<const Category> training,
                            std::span<const Category> others);

}  // namespace goshawk
