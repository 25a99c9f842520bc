#pragma once

#include <functional>

#include "goshawk/config/config.h"
#include "goshawk/engine/checkpoint_folder.h"

// Which folder a command means.

namespace goshawk {

/// The training data, as a run would know it.
struct RunIdentity {
  Fingerprint data;
  std::vector<std::string> classes;
};

/// The data sets that a saved config names, and the fraction that it holds out.
DatasetOptions data_options_in(const std::string& yaml);

/// Reads DATASETS.TRAIN, with nothing logged, for the model of `run` if the config leaves the model
/// to its weights. Nothing if it cannot be read.
std::optional<RunIdentity> identity_for(Config config, const SavedCheckpoint& run);

/// What a run was last trained on. One of format 1 or 2 does not say, so that is the data at its
/// own DATASETS.TRAIN, if that is not the config's and is still there. Otherwise it is not known.
std::optional<Fingerprint> training_data_of(const SavedCheckpoint& run, const Config& config);

/// The config that a run saved stands for the folder that it lies in, also once that has been
/// copied or moved. If the config is such, sets OUTPUT_DIR to that folder.
void follow_saved_config(Config& config);

/// Where OUTPUT_DIR is the recipe's default: the one of it and its numbered namesakes that has the
/// run for this data, or else the first that is free. `identity` is asked about each run.
std::filesystem::path folder_for_training(
    const Config& config,
    const std::function<std::optional<RunIdentity>(const SavedCheckpoint&)>& identity);

/// Likewise the one whose run is to be tested, or the default if there is no run. Throws InputError
/// if that is in doubt.
std::filesystem::path folder_for_testing(const Config& config);

/// Likewise the one that these weights lie in, or else the default.
std::filesystem::path folder_for_weights(const Config& config,
                                         const std::filesystem::path& weights);

}  // namespace goshawk
