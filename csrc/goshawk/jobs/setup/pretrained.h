#pragma once

#include "goshawk/config/config.h"
#include "goshawk/engine/checkpoints/checkpoint_folder.h"
#include "goshawk/engine/network.h"
#include "goshawk/weights/assign.h"

// Weights that were trained elsewhere, or earlier, as a model or as the start of one.

namespace goshawk {

/// Reads what a user named, after any download. A folder stands for the best checkpoint of its run,
/// or else the last. `cited_key` opens an error's message.
SavedCheckpoint read_weights(const std::string& name, const std::string& cited_key);

/// The metadata of a checkpoint of Goshawk's on this machine, at little cost; empty for all others.
Checkpoint describe_weights(const std::string& name);

/// Those of MODEL.WEIGHT. Nothing if it is empty, or if they are not at hand and may not be
/// fetched.
std::optional<SavedCheckpoint> read_initial_weights(const Config& config, bool may_download);

/// The number of labels of a whole model. Where no family knows the tensors, a checkpoint of
/// Goshawk's has it in its config or its list of classes.
std::optional<int> labels_of(const Checkpoint& weights, const Config& config);

/// The config of the model that the weights describe, under `overrides` (KEY VALUE ...). With a
/// `file`, that describes the model instead.
Config config_of(const SavedCheckpoint& weights, const std::filesystem::path& file = {},
                 std::vector<std::string> overrides = {});

/// Copies them into a network whose config has adopted their settings. As a starting point they
/// may be for other classes, and those of the same name then keep their rows.
void load_weights(const Network& network, const Config& config, SavedCheckpoint weights,
                  WeightUse use);

}  // namespace goshawk
