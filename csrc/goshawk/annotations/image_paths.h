#pragma once

#include "goshawk/annotations/dataset.h"

namespace goshawk {

/// The folders near an annotation file in which tools put its images, likeliest first.
std::vector<std::filesystem::path> usual_image_folders(const std::filesystem::path& annotations);

/// Replaces each image's file name by its path in the first of `folders` that has it.
/// Throws InputError if any is in none.
void locate_images(Dataset& dataset, const std::vector<std::filesystem::path>& folders);

}  // namespace goshawk
