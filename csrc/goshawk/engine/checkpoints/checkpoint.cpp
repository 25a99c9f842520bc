#include "goshawk/engine/checkpoints/checkpoint.h"

#include <zlib.h>

#include <nlohmann/json.hpp>

#include "goshawk/base/error.h"
#include "goshawk/base/program.h"
#include "goshawk/base/text.h"
#include "goshawk/families/category_json.h"
#include "goshawk/families/weights.h"
#include "goshawk/weights/formats/safetensors.h"

namespace goshawk {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LossScaler, scale, steady)                // NOLINT
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SplitRecord, validation, lowest_trained)  // NOLINT

namespace {

using nlohmann::json;
using Metadata = std::map<std::string, std::string>;

constexpr std::string_view kOptimizerPrefix = "optimizer/";

/// The CRC-32 of the other metadata's keys and values, and then the tensors' names and bytes, each
/// in the order of the names.
std::string checksum_of(const WeightFile& file) {
  uLong crc = 0;
  const auto add = [&](const void* data, size_t size) {
    if (size > 0) crc = ::crc32_z(crc, static_cast<const Bytef*>(data), size);
  };
  for (const auto& [key, value] : file.metadata) {
    if (key == "crc32") continue;
    add(key.data(), key.size());
    add(value.data(), value.size());
  }
  for (const auto& [name, tensor] : file.tensors) {
    const at::Tensor packed = tensor.detach().cpu().contiguous();
    add(name.data(), name.size());
    add(packed.const_data_ptr(), packed.nbytes());
  }
  return fmt::format("{:08x}", crc);
}

std::string classes_to_json(const std::vector<Category>& classes) {
  json list = json::array();
  for (const Category& category : classes) list.push_back(category_json(category));
  return list.dump(-1, ' ', false, json::error_handler_t::replace);
}

/// Calls `visit` with each field, and its name in a checkpoint.
template <class State, class Visit>
void for_each_field(State& guard, Visit visit) {
  visit("first_loss", guard.first_loss);
  visit("recent_skips", guard.recent_skips);
  visit("skipped", guard.skipped);
  visit("returns", guard.rollbacks);
  visit("rate_factor", guard.lr_factor);
  visit("returned_to", guard.rolled_back_to);
  visit("earliest_return", guard.earliest_rollback);
}

Metadata metadata_of(const Checkpoint& checkpoint) {
  json guard;
  for_each_field(checkpoint.guard, [&](const char* name, auto value) { guard[name] = value; });
  Metadata metadata = {{"format", "pt"},
                       {"goshawk_format", fmt::to_string(Checkpoint::kFormat)},
                       {"goshawk_version", version()},
                       {"config", checkpoint.config},
                       {"classes", classes_to_json(checkpoint.classes)},
                       {"guard", guard.dump()},
                       {"iteration", fmt::to_string(checkpoint.iteration)},
                       {"batch_size", fmt::to_string(checkpoint.batch_size)}};
  if (const ClassChoice& choice = checkpoint.class_choice; !choice.empty()) {
    metadata["class_choice"] = json{{"classes", choice.keep}, {"class_map", choice.renames}}.dump(
        -1, ' ', false, json::error_handler_t::replace);
  }
  if (!checkpoint.dtype.empty()) metadata["dtype"] = checkpoint.dtype;
  if (checkpoint.scaler.scale > 0) metadata["loss_scaler"] = json(checkpoint.scaler).dump();
  if (checkpoint.score) metadata["score"] = fmt::to_string(*checkpoint.score);
  if (!checkpoint.former_folders.empty())
    metadata["former_folders"] = json(checkpoint.former_folders).dump();
  if (!checkpoint.user_keys.empty()) metadata["user_keys"] = json(checkpoint.user_keys).dump();
  if (!checkpoint.scored_on.empty()) metadata["scored_on"] = checkpoint.scored_on;
  if (!checkpoint.summary.empty()) metadata["summary"] = checkpoint.summary;
  if (!checkpoint.split.validation.empty()) metadata["split"] = json(checkpoint.split).dump();
  if (const auto& data = checkpoint.trained_on.data) {
    metadata["trained_on"] = data->text();
    metadata["trained_since"] = fmt::to_string(checkpoint.trained_on.since);
  }
  return metadata;
}

void read_metadata(const Metadata& metadata, Checkpoint& checkpoint) {
  const auto field = [&](const char* name) { return json::parse(metadata.at(name)); };
  checkpoint.config = metadata.at("config");
  checkpoint.iteration = field("iteration").get<int64_t>();
  checkpoint.batch_size = field("batch_size").get<int64_t>();
  if (metadata.contains("guard")) {
    const json guard = field("guard");
    for_each_field(checkpoint.guard,
                   [&](const char* name, auto& value) { guard.at(name).get_to(value); });
  }
  if (metadata.contains("dtype")) checkpoint.dtype = metadata.at("dtype");
  if (metadata.contains("loss_scaler")) field("loss_scaler").get_to(checkpoint.scaler);
  if (metadata.contains("score")) checkpoint.score = field("score").get<double>();
  if (metadata.contains("former_folders"))
    field("former_folders").get_to(checkpoint.former_folders);
  if (metadata.contains("user_keys")) field("user_keys").get_to(checkpoint.user_keys);
  if (metadata.contains("scored_on")) checkpoint.scored_on = metadata.at("scored_on");
  if (metadata.contains("summary")) checkpoint.summary = metadata.at("summary");
  if (metadata.contains("split")) field("split").get_to(checkpoint.split);
  if (metadata.contains("trained_on")) {
    checkpoint.trained_on = {.data = Fingerprint::parse(metadata.at("trained_on")),
                             .since = field("trained_since").get<int64_t>()};
  }
  if (metadata.contains("class_choice")) {
    const json choice = field("class_choice");
    choice.at("classes").get_to(checkpoint.class_choice.keep);
    choice.at("class_map").get_to(checkpoint.class_choice.renames);
  }
  for (const json& entry : field("classes")) checkpoint.classes.push_back(category_in(entry));
}

}  // namespace

std::optional<std::string> first_not_finite(const Checkpoint& checkpoint) {
  // A sum is finite only if every term is, and costs a fraction of looking at each.
  std::vector<std::string> names;
  std::vector<at::Tensor> sums;
  for (const NamedTensors* tensors : {&checkpoint.model, &checkpoint.optimizer}) {
    for (const auto& [name, tensor] : *tensors) {
      names.push_back(name);
      sums.push_back(tensor.sum());
    }
  }
  if (sums.empty()) return std::nullopt;
  const at::Tensor faulty = at::stack(sums).cpu().isfinite().logical_not().nonzero();
  if (faulty.numel() == 0) return std::nullopt;
  return names[faulty[0].item<int64_t>()];
}

void require_finite(const Checkpoint& checkpoint) {
  if (const auto name = first_not_finite(checkpoint))
    throw DivergenceError(*name + " is not finite");
}

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  require_finite(checkpoint);
  WeightFile file{.tensors = checkpoint.model, .metadata = metadata_of(checkpoint)};
  for (const auto& [name, tensor] : checkpoint.optimizer)
    file.tensors[std::string(kOptimizerPrefix) + name] = tensor;
  file.metadata["crc32"] = checksum_of(file);
  write_safetensors(path, file);
}

Checkpoint for_prediction(const Checkpoint& checkpoint, std::string config) {
  return {.model = checkpoint.model,
          .classes = checkpoint.classes,
          .class_choice = checkpoint.class_choice,
          .config = std::move(config),
          .trained_on = checkpoint.trained_on,
          .split = checkpoint.split};
}

std::string pack_metadata(const Checkpoint& checkpoint) {
  std::string bytes;
  json::to_msgpack(metadata_of(checkpoint), bytes);
  return bytes;
}

Checkpoint unpack_metadata(const std::string& bytes) {
  Checkpoint checkpoint;
  read_metadata(json::from_msgpack(bytes).get<Metadata>(), checkpoint);
  return checkpoint;
}

std::optional<Checkpoint> load_metadata(const std::filesystem::path& path) {
  const Metadata metadata = read_safetensors_metadata(path);
  if (!metadata.contains("goshawk_format")) return std::nullopt;
  try {
    Checkpoint checkpoint;
    read_metadata(metadata, checkpoint);
    return checkpoint;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

Checkpoint load_checkpoint(const std::filesystem::path& path) {
  const WeightFile file = read_weight_file(path);
  Checkpoint checkpoint;
  for (const auto& [name, tensor] : file.tensors) {
    if (name.starts_with(kOptimizerPrefix)) {
      checkpoint.optimizer[name.substr(kOptimizerPrefix.size())] = tensor;
    } else {
      checkpoint.model[name] = tensor;
    }
  }
  const auto format = file.metadata.find("goshawk_format");
  if (format == file.metadata.end()) {
    auto [tensors, settings, names] = import_weights(std::move(checkpoint.model), path);
    Checkpoint imported{.model = std::move(tensors), .config = settings_text(settings)};
    for (const std::string& name : names)
      imported.classes.push_back(
          {.id = {.text = fmt::to_string(imported.classes.size())}, .name = name});
    return imported;
  }
  const int64_t number = parse_integer(format->second).value_or(0);
  if (number > Checkpoint::kFormat) {
    throw NewerFormatError(
        "{} is a checkpoint of format {}, but Goshawk {} reads up to format {}.\nUse a newer Goshawk.",
        path.string(), excerpt(format->second), version(), Checkpoint::kFormat);
  }
  const auto checksum = file.metadata.find("crc32");
  if (number < 1 || (checksum != file.metadata.end() && checksum->second != checksum_of(file))) {
    throw InputError(
        "{} is damaged: it does not match its checksum.\nUse another checkpoint. If you edited this one, remove \"crc32\" from its metadata.",
        path.string());
  }
  try {
    read_metadata(file.metadata, checkpoint);
  } catch (const std::exception& error) {
    throw InputError("{}: the checkpoint's metadata is damaged ({}).\nUse another checkpoint.",
                     path.string(), error.what());
  }
  return checkpoint;
}

}  // namespace goshawk
