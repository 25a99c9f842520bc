#include "goshawk/engine/checkpoint.h"

#include <nlohmann/json.hpp>

#include "goshawk/base/error.h"
#include "goshawk/base/program.h"
#include "goshawk/base/text.h"
#include "goshawk/weights/safetensors.h"

namespace goshawk {
namespace {

using nlohmann::json;
using Metadata = std::map<std::string, std::string>;

constexpr std::string_view kOptimizerPrefix = "optimizer/";

std::string classes_to_json(const std::vector<Category>& classes) {
  std::string text;
  for (const Category& category : classes) {
    text += fmt::format(R"({}{{"id": {}, "name": {}}})", text.empty() ? "" : ", ",
                        category.id.json(), json_string(category.name));
  }
  return "[" + text + "]";
}

void read_metadata(const Metadata& metadata, Checkpoint& checkpoint) {
  const auto field = [&](const char* name) { return json::parse(metadata.at(name)); };
  checkpoint.config = metadata.at("config");
  checkpoint.iteration = field("iteration").get<int64_t>();
  checkpoint.batch_size = field("batch_size").get<int64_t>();
  if (metadata.contains("score")) checkpoint.score = field("score").get<double>();
  if (metadata.contains("class_choice")) {
    const json choice = field("class_choice");
    choice.at("classes").get_to(checkpoint.class_choice.keep);
    choice.at("class_map").get_to(checkpoint.class_choice.renames);
  }
  for (const json& entry : field("classes")) {
    const json& id = entry.at("id");
    checkpoint.classes.push_back({.id = {.text = id.is_string() ? id.get<std::string>() : id.dump(),
                                         .quoted = id.is_string()},
                                  .name = entry.at("name").get<std::string>()});
  }
}

}  // namespace

void save_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint) {
  WeightFile file{.tensors = checkpoint.model,
                  .metadata = {{"format", "pt"},
                               {"goshawk_format", fmt::to_string(Checkpoint::kFormat)},
                               {"goshawk_version", version()},
                               {"config", checkpoint.config},
                               {"classes", classes_to_json(checkpoint.classes)},
                               {"iteration", fmt::to_string(checkpoint.iteration)},
                               {"batch_size", fmt::to_string(checkpoint.batch_size)}}};
  if (const ClassChoice& choice = checkpoint.class_choice; !choice.empty()) {
    file.metadata["class_choice"] =
        json{{"classes", choice.keep}, {"class_map", choice.renames}}.dump(
            -1, ' ', false, json::error_handler_t::replace);
  }
  if (checkpoint.score) file.metadata["score"] = fmt::to_string(*checkpoint.score);
  for (const auto& [name, tensor] : checkpoint.optimizer)
    file.tensors[std::string(kOptimizerPrefix) + name] = tensor;
  for (const auto& [name, tensor] : file.tensors) {
    if (tensor.isfinite().all().item<bool>()) continue;
    throw DivergenceError(fmt::format(
        "training diverged: after update {}, {} is not finite, so {} was not written.\nLower SOLVER.BASE_LR, and go on from a checkpoint from before the loss rose.",
        checkpoint.iteration, name, path.string()));
  }
  write_safetensors(path, file);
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
  if (format == file.metadata.end()) return checkpoint;
  if (parse_integer(format->second) != Checkpoint::kFormat) {
    throw InputError(
        "{} is a checkpoint of format {}, but Goshawk {} reads up to format {}.\nUse a newer Goshawk.",
        path.string(), excerpt(format->second), version(), Checkpoint::kFormat);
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
