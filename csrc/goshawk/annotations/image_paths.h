#pragma once

#include "goshawk/annotations/source.h"

namespace goshawk {

/// What `check_dataset` draws, which is no image of the data set that it may lie in.
constexpr const char* kContactSheet = "contact_sheet.jpg";

bool has_image_extension(const std::filesystem::path& path);

/// The images in a folder and the folders in it.
std::vector<std::filesystem::path> images_under(const std::filesystem::path& folder);

/// Looks for a path that may come from another machine: in each of `folders` as it is, and then
/// with more and more of its leading folders dropped. Backslashes part folders too.
std::optional<std::filesystem::path> find_by_tail(std::string name,
                                                  const std::vector<std::filesystem::path>& folders,
                                                  bool (*accept)(const std::filesystem::path&));

/// Replaces each image's file name by its path. Throws InputError if one is not found, or if it is
/// in doubt which file is meant.
void locate_images(Dataset& dataset, const DatasetSource& source);

}  // namespace goshawk
