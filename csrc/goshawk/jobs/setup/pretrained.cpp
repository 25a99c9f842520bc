#include "goshawk/jobs/setup/pretrained.h"

#include <numeric>

#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"
#include "goshawk/families/class_order.h"
#include "goshawk/families/counts.h"
#include "goshawk/families/frameworks/class_comments.h"
#include "goshawk/families/load_config.h"
#include "goshawk/families/weights.h"
#include "goshawk/jobs/setup/run_data.h"
#include "goshawk/tasks/table.h"
#include "goshawk/weights/class_matching.h"
#include "goshawk/weights/class_rows.h"
#include "goshawk/weights/detectron2/config_file.h"
#include "goshawk/weights/sources/weight_source.h"

namespace goshawk {
namespace {

fs::path checkpoint_of_run(const fs::path& folder, const std::string& cited_key) {
  if (fs::path best = folder / "model_best.safetensors"; is_file(best)) return best;
  if (auto last = last_checkpoint_in(folder)) return std::move(*last);
  if (fs::path of_hub = folder / "model.safetensors"; is_file(of_hub)) return of_hub;
  throw InputError(
      "{} is the folder {}, which holds no checkpoint.\nGive a file of weights, or the OUTPUT_DIR of a run.",
      cited_key, folder.string());
}

/// A sentence on the recipe with smaller weights, if the weights are a recipe's that has one.
std::string smaller_recipe_advice(const Config& config) {
  if (config.user_keys.contains("MODEL.WEIGHT")) return {};
  for (const fs::path& file : config.files | std::views::reverse) {
    const std::string smaller = file.stem().string() + "_R_18.yaml";
    if (file.parent_path().filename() == "finetune" && is_file(file.parent_path() / smaller))
      return fmt::format(
          "\nThe recipe finetune/{} needs only 47 MB of ImageNet weights from the Hugging Face hub.",
          smaller);
  }
  return {};
}

void fetch_initial_weights(const WeightSource& source, const Config& config) {
  try {
    fetch_weights(source);
  } catch (const InputError& error) {
    throw WeightsError("{}{}", error.what(), smaller_recipe_advice(config));
  } catch (const std::runtime_error& error) {
    if (typeid(error) != typeid(std::runtime_error)) throw;
    throw std::runtime_error(error.what() + smaller_recipe_advice(config));
  }
}

std::string stated_framework(const Checkpoint& weights) {
  return values_in(weights.config)["MODEL.CONVENTIONS"];
}

/// The names of the rows of detectron2's or torchvision's nameless weights, if their number
/// suggests that they were trained on the network's classes.
std::vector<std::string> own_classes_in(const Checkpoint& weights, int outputs,
                                        const Network& network, const Config& config) {
  if (!weights.classes.empty() || stated_framework(weights).empty()) return {};
  if (!network.task->public_classes(outputs, std::nullopt).match_by_name) return {};
  const std::vector<Category>& classes = network.labels.classes();
  std::vector<Category> coco = coco_classes_of(config, outputs);
  if (!coco.empty() && network.outputs != outputs) return {};
  if (adopt_spellings(coco, classes) == std::ssize(classes)) return ClassTable(coco).names();
  const ClassTable own(classes_trained_on(classes, config, outputs));
  if (own.size() == outputs || network.outputs == outputs) return own.names();
  // There, a placeholder is a class too, and so is one that DATASETS.CLASSES leaves out.
  const ClassTable all(classes_trained_on(listed_categories(config), config, outputs));
  return all.size() == outputs ? all.names() : std::vector<std::string>();
}

/// Where the config has one class fewer, torchvision's label 0 is the background.
void drop_label_zero(NamedTensors& tensors, const Network& network, const Config& config) {
  const int outputs = labels_in(tensors).value_or(0);
  if (!family_of(config).has_label_zero(config, outputs) || network.outputs != outputs - 1) return;
  std::vector<int64_t> others(outputs - 2);
  std::iota(others.begin(), others.end(), 1);
  select_class_rows(tensors, class_layouts_of(network.parameters), outputs, others);
}

/// An export for detectron2 lists them in its config.
std::vector<Category> listed_classes_of(const SavedCheckpoint& weights) {
  if (stated_framework(weights.content) != name_of(Conventions::kDetectron2)) return {};
  const fs::path config = detectron2::config_files_of(weights.file).front();
  std::vector<Category> classes = read_class_comments(config);
  const int outputs = labels_in(weights.content.model).value_or(0);
  if (std::ssize(classes) < outputs) return classes;
  throw InputError(
      "{} lists {} categories, but {} has {} classes.\nUse the two files of one export.",
      config.string(), classes.size(), weights.file.string(), outputs - 1);
}

/// Of the weights' classes, those that were trained. torchvision has rows for ids that COCO skips.
std::vector<int64_t> learnt_classes(const std::vector<std::string>& trained, int outputs) {
  std::vector<int64_t> learnt;
  for (int64_t i = 0; i < (trained.empty() ? outputs - 1 : std::ssize(trained)); ++i) {
    if (trained.empty() || (!trained[i].starts_with("unused ") && trained[i] != "class 0"))
      learnt.push_back(i);
  }
  return learnt;
}

void fit_to_classes(Checkpoint& weights, const Network& network, const Config& config) {
  std::optional<int> outputs = labels_in(weights.model);
  if (!outputs) outputs = labels_by_tags(weights.model, network.parameters);
  if (!outputs || !network.task->learns_classes()) return;
  const std::vector<std::string> names = network.labels.names();
  std::vector<std::string> trained = ClassTable(weights.classes).names();
  if (const auto own = own_classes_in(weights, *outputs, network, config); !own.empty()) {
    log::info("The weights name no classes; by their number, they are {}", listed(own));
    if (own != names || outputs != network.outputs)
      carry_class_rows(weights.model, *outputs, network.parameters, match_classes(names, own));
    return;
  }
  if (outputs == network.outputs && (trained.empty() || trained == names)) return;

  std::string former = "the classes " + listed(trained);
  if (trained.empty()) {
    const PublicClasses likely = network.task->public_classes(*outputs, std::nullopt);
    trained = ClassTable(likely.classes).names();
    former = "classes that seem to be " + likely.description;
  }
  if (trained.empty()) former = fmt::format("{} classes with no names", *outputs - 1);
  trained.resize(std::min<size_t>(trained.size(), *outputs - 1));
  const std::vector<std::optional<int>> sources = match_classes(names, trained);
  carry_class_rows(weights.model, *outputs, network.parameters, sources,
                   learnt_classes(trained, *outputs));
  std::vector<std::string> kept;
  for (size_t i = 0; i < names.size(); ++i) {
    if (sources[i]) kept.push_back(names[i]);
  }
  log::warn("The weights were trained on {}, and will now learn {}. Of the last layers' rows, {}.",
            former, listed(names),
            kept.empty()
                ? "all start from the mean of the old classes"
                : fmt::format(
                      "those of {} are kept, and any others start from the mean of the old classes",
                      listed(kept)));
}

/// Drops the tensors that are for another number of keypoints than the model's.
void fit_to_keypoints(NamedTensors& tensors, const Network& network) {
  NamedTensors own;
  for (const Parameter& parameter : network.parameters.all()) own[parameter.name] = parameter.value;
  const std::optional<int> trained = keypoints_in(tensors);
  const std::optional<int> keypoints = keypoints_in(own);
  if (!trained || !keypoints || trained == keypoints) return;
  for (const Parameter& parameter : network.parameters.all()) {
    if (parameter.tags.by_keypoint) tensors.erase(parameter.name);
  }
  log::warn(
      "The weights were trained on {} keypoints, and will now learn {}. That last layer starts afresh.",
      *trained, *keypoints);
}

}  // namespace

SavedCheckpoint read_weights(const std::string& name, const std::string& cited_key) {
  return with_errors_as<WeightsError>([&] {
    const WeightSource source = find_weights(name, cited_key);
    fetch_weights(source);
    const fs::path file =
        is_folder(source.file) ? checkpoint_of_run(source.file, cited_key) : source.file;
    SavedCheckpoint weights{.file = file, .content = load_checkpoint(file)};
    weights.content.optimizer.clear();
    if (weights.content.classes.empty()) weights.content.classes = listed_classes_of(weights);
    if (source.zoo_model != nullptr && weights.content.classes.empty()) {
      for (int id = 1; const std::string& one : source.zoo_model->classes)
        weights.content.classes.push_back({.id = {.text = std::to_string(id++)}, .name = one});
    }
    return weights;
  });
}

Checkpoint describe_weights(const std::string& name) {
  if (!is_folder(name))
    return is_file(name) ? load_metadata(name).value_or(Checkpoint()) : Checkpoint();
  std::optional<SavedCheckpoint> last = CheckpointFolder(name, 0).describe_last();
  return last ? std::move(last->content) : Checkpoint();
}

std::optional<SavedCheckpoint> read_initial_weights(const Config& config, bool may_download) {
  if (config.weight.empty()) return std::nullopt;
  const std::string key = config.cite("MODEL.WEIGHT");
  const WeightSource source =
      with_errors_as<WeightsError>([&] { return find_weights(config.weight, key); });
  if (may_download) fetch_initial_weights(source, config);
  if (is_present(source.file)) return read_weights(config.weight, key);
  log::info("The weights would be downloaded from {}", source.url);
  return std::nullopt;
}

std::optional<int> labels_of(const Checkpoint& weights, const Config& config) {
  if (const std::optional<int> labels = labels_in(weights.model)) return labels;
  if (weights.classes.empty() || !make_task(config)->learns_classes()) return std::nullopt;
  const ClassKey key = family_of(config).class_key();
  const std::optional<int64_t> saved = parse_integer(values_in(weights.config)[key.name]);
  if (!saved) return ClassTable(weights.classes).size();
  return *saved + (key.counts_background ? 0 : 1);
}

Config config_of(const SavedCheckpoint& weights, const fs::path& file,
                 std::vector<std::string> overrides) {
  if (file.empty()) overrides.insert(overrides.begin(), {"MODEL.BACKBONE.CONV_BODY", "auto"});
  Config config = load_config(file, overrides);
  adopt_settings(config, weights.content.config, weights.file);
  keep_choices(config, weights.content.config);
  if (!label_count(config)) set_label_count(config, labels_of(weights.content, config));
  default_keypoint_count(config, keypoints_in(weights.content.model));
  return config;
}

void load_weights(const Network& network, const Config& config, SavedCheckpoint weights,
                  WeightUse use) {
  with_errors_as<WeightsError>([&] {
    require_same_backbone(config, weights.content.model, weights.file);
    if (use == WeightUse::kStartingPoint) {
      fit_to_classes(weights.content, network, config);
      fit_to_keypoints(weights.content.model, network);
      family_of(config).fit_weights(weights.content.model, config);
    } else {
      drop_label_zero(weights.content.model, network, config);
    }
    assign_weights(network.parameters, std::move(weights.content.model), use, weights.file,
                   config.model.frozen_norm_epsilon);
  });
}

}  // namespace goshawk
