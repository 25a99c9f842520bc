#pragma once

#include "goshawk/config/config.h"
#include "goshawk/distributed/collectives/ranks.h"
#include "goshawk/engine/checkpoints/checkpoint_folder.h"
#include "goshawk/report/records.h"

namespace goshawk {

/// A config that takes the model from the weights, and reads data sets as their run did.
Config config_for_testing(const Checkpoint& weights, std::span<const std::string> overrides);

/// The same for what --ckpt names. Results go into the folder of its run, if it has one.
Config config_for_testing(const std::string& checkpoint, std::vector<std::string> overrides);

/// What test_net does: scores DATASETS.TEST with the weights of `checkpoint`, or if that is empty
/// of OUTPUT_DIR's last checkpoint, or else of MODEL.WEIGHT.
void run_testing(Config config, const std::string& checkpoint, Ranks& ranks);

/// The same on one rank, with weights that have been read. Returns a record for each set.
std::vector<ValidationRecord> score_weights(Config config, const SavedCheckpoint& weights);

}  // namespace goshawk
