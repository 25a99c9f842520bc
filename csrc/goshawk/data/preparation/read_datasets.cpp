#include "goshawk/data/preparation/read_datasets.h"

#include <algorithm>
#include <set>
#include "goshawk/annotations/discovery/catalog.h"
#include "goshawk/annotations/discovery/image_paths.h"
#include "goshawk/annotations/held_out.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"
#include "goshawk/data/io/read_labels.h"

namespace goshawk {
namespace {

const std::vector<std::string>& entries_for(const Config& config, Purpose purpose) {
  return purpose == Purpose::kTrain ? config.datasets.train : config.datasets.validation();
}

bool holds_out(const Config& config, Labels wanted, const std::string& entry) {
  return config.datasets.splits_training() && !has_validation_split(entry, wanted);
}

DatasetSource source_for(const Config& config, Labels wanted, const std::string& entry,
                         Purpose purpose, const std::string& cited_key) {
  return find_dataset(entry, holds_out(config, wanted, entry) ? Purpose::kTrain : purpose,
                      cited_key, wanted);
}

void require_labels(const Config& config, Labels wanted, const DatasetSource& source) {
  if (labels_of(source.format) == wanted) return;
  const bool has_label_maps = labels_of(source.format) == Labels::kOfPixels;
  throw InputError(
      "{} {}, but {} is {}.\n{}", source.file.string(),
      has_label_maps ? "lists label images" : "labels objects",
      config.cite("MODEL.BACKBONE.CONV_BODY"), config.model.backbone,
      has_label_maps
          ? "Use a recipe such as bisenetv2_coco.yaml."
          : "Give a list of lines such as images/a.jpg,labels/a.png, or use a detector's recipe.");
}

/// Sets of one name, such as a/val.json and b/val.json, become val and val_2.
void make_names_distinct(std::vector<Dataset>& datasets) {
  std::set<std::string> taken;
  for (Dataset& dataset : datasets) {
    const std::string stem = dataset.name;
    for (int copy = 2; !taken.insert(dataset.name).second; ++copy)
      dataset.name = fmt::format("{}_{}", stem, copy);
  }
}

[[noreturn]] void refuse_names(const std::string& cited_key, std::span<const std::string> unmatched,
                               std::span<const Category> present) {
  std::vector<std::string> names;
  for (const Category& category : present) {
    if (std::ranges::count(names, category.name) == 0) names.push_back(category.name);
  }
  throw ConfigError(
      "{} has \"{}\", which is no category of the data. Those are: {}.\nDid you mean \"{}\"?",
      cited_key, excerpt(unmatched.front()), listed(names, 100), nearest(unmatched.front(), names));
}

}  // namespace

Labels labels_of(Format format) {
  return format == Format::kLabelMaps ? Labels::kOfPixels : Labels::kOfObjects;
}

const SplitRecord& earlier_split_of(const Config& config) {
  static const SplitRecord none;
  return config.options_by_type.contains(typeid(SplitRecord)) ? config.options<SplitRecord>()
                                                              : none;
}

void keep_split(Config& config, const SplitRecord& split, const std::string& trained_with) {
  constexpr const char* kKey = "DATASETS.VAL_FRACTION";
  const bool is_changed =
      config.user_keys.contains(kKey) &&
      std::ranges::count(changes_since(trained_with, config), kKey, &SettingChange::key) > 0;
  config.options<SplitRecord>() = is_changed ? SplitRecord() : split;
}

std::vector<Dataset> read_datasets(const Config& config, Labels wanted, Purpose purpose,
                                   IfAbsent if_absent) {
  const std::string key = config.cite(
      purpose == Purpose::kTrain || config.datasets.splits_training() ? "DATASETS.TRAIN"
                                                                      : "DATASETS.TEST");
  std::vector<Dataset> datasets;
  for (const std::string& entry : entries_for(config, purpose)) {
    const DatasetSource source = source_for(config, wanted, entry, purpose, key);
    require_labels(config, wanted, source);
    if (if_absent == IfAbsent::kSkip && !is_present(source.file)) {
      log::warn("{} is not checked, as {} is not there.", source.name, source.file.string());
      continue;
    }
    locate_images(datasets.emplace_back(read_labels(source, config.datasets)), source);
    if (holds_out(config, wanted, entry))
      keep_part(datasets.back(), purpose, config.datasets.held_out_fraction,
                earlier_split_of(config));
  }
  make_names_distinct(datasets);
  return datasets;
}

std::vector<Dataset> annotations_at_hand(const Config& config, Labels wanted, Purpose purpose) {
  std::vector<DatasetSource> sources;
  for (const std::string& entry : entries_for(config, purpose)) {
    if (!catalog_source(entry) && !is_present(entry)) return {};
    sources.push_back(source_for(config, wanted, entry, purpose, "DATASETS"));
    if (!is_present(sources.back().file)) return {};
  }
  std::vector<Dataset> datasets(sources.size());
  std::ranges::transform(sources, datasets.begin(), [&](const DatasetSource& source) {
    return read_categories(source, config.datasets);
  });
  return datasets;
}

std::vector<Category> categories_of(std::span<const Dataset> datasets) {
  std::vector<Category> categories;
  for (const Dataset& dataset : datasets)
    categories.insert(categories.end(), dataset.categories.begin(), dataset.categories.end());
  return categories;
}

void choose_in_all(std::vector<Dataset>& datasets, const ClassChoice& choice) {
  for (Dataset& dataset : datasets) choose_classes(dataset, choice);
}

ClassChoice class_choice_of(const Config& config, std::span<const Category> training,
                            std::span<const Category> others) {
  ClassChoice choice = with_ids_as_names(
      {.keep = config.datasets.classes, .renames = config.datasets.class_map}, training);
  if (const auto unmatched = unmatched_classes(choice, training); !unmatched.empty())
    refuse_names(config.cite("DATASETS.CLASSES"), unmatched, training);
  std::vector<Category> all(training.begin(), training.end());
  all.insert(all.end(), others.begin(), others.end());
  if (const auto unmatched = unmatched_renames(choice, all); !unmatched.empty())
    refuse_names(config.cite("DATASETS.CLASS_MAP"), unmatched, all);
  return choice;
}

}  // namespace goshawk
