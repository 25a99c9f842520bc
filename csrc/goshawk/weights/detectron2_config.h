#pragma once

#include "goshawk/weights/detectron2_file.h"

// detectron2's config, to and from our settings. Each key that affects inference is followed, or
// refused by name with an InputError.

namespace goshawk::detectron2 {

/// Refuses unknown keys, and those that name a part that Goshawk lacks.
void require_supported(const ConfigFile& config);

/// What the config adds to the `architecture` that its weights have, which it must agree with.
Settings settings_from(const ConfigFile& config, const Settings& architecture, int classes);

/// A whole config, for `get_cfg().merge_from_file`, of the model that all our `settings` describe.
/// Throws InputError, with only the reason, for one that detectron2 cannot build.
std::string config_yaml(const Settings& settings, int classes,
                        const std::filesystem::path& weights);

}  // namespace goshawk::detectron2
