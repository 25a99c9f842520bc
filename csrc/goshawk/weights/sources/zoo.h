#pragma once

#include "goshawk/weights/sources/weight_source.h"

namespace goshawk {

// The model zoos of torchvision, detectron2 and RF-DETR, with their caches.

bool is_zoo_name(const std::string& name);

/// Resolves such a name. What Python has not downloaded goes under `cache`.
WeightSource find_in_zoo(const std::string& name, const std::string& cited_key,
                         const std::filesystem::path& cache);

/// Throws InputError unless `file`, which came from `source`, has that model's hash.
void require_zoo_hash(const WeightSource& source, const std::filesystem::path& file);

/// A table of all models, with their scores, sizes and terms.
std::string zoo_listing();

}  // namespace goshawk
