#include "goshawk/annotations/label_map.h"

#include <unordered_map>
#include <unordered_set>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

void require_distinct_names(const Dataset& dataset) {
  std::unordered_map<std::string_view, const Category*> seen;
  for (const Category& category : dataset.categories) {
    const auto [earlier, added] = seen.emplace(category.name, &category);
    if (added) continue;
    throw InputError(
        "{}: categories {} and {} are both named \"{}\".\nClasses are told apart by name: rename one, or give their annotations one id.",
        dataset.file.string(), earlier->second->id.json(), category.id.json(), category.name);
  }
}

std::string first_out_of_range(const LabelMap& labels, int outputs,
                               std::span<const Dataset> datasets) {
  for (const Dataset& dataset : datasets) {
    const std::vector<int> label_of = labels.labels_for(dataset);
    for (const Image& image : dataset.images) {
      for (const Object& object : image.objects) {
        if (label_of[object.category] < outputs) continue;
        return fmt::format("First label out of range: annotation {} (\"{}\") in {}.\n",
                           object.id.json(), dataset.categories[object.category].name, image.file);
      }
    }
  }
  return {};
}

}  // namespace

LabelMap LabelMap::from(std::span<const Dataset> datasets) {
  std::vector<Category> classes;
  std::unordered_set<std::string_view> seen;
  for (const Dataset& dataset : datasets) {
    if (dataset.categories.empty())
      throw InputError("{} lists no categories.", dataset.file.string());
    require_distinct_names(dataset);
    for (const Category& category : dataset.categories) {
      if (seen.insert(category.name).second) classes.push_back(category);
    }
  }
  return LabelMap(std::move(classes));
}

std::vector<std::string> LabelMap::names() const {
  std::vector<std::string> names;
  names.reserve(classes_.size());
  for (const Category& category : classes_) names.push_back(category.name);
  return names;
}

std::vector<int> LabelMap::labels_for(const Dataset& dataset) const {
  require_distinct_names(dataset);
  std::unordered_map<std::string_view, int> by_name;
  for (int label = 1; const Category& category : classes_) by_name.emplace(category.name, label++);
  std::vector<int> labels;
  labels.reserve(dataset.categories.size());
  for (const Category& category : dataset.categories) labels.push_back(by_name[category.name]);
  return labels;
}

void require_outputs(const LabelMap& labels, int outputs, const std::string& cited_key,
                     std::span<const Dataset> datasets) {
  if (outputs == labels.size()) return;
  std::vector<std::string> files;
  for (const Dataset& dataset : datasets) files.push_back(dataset.file);
  const std::string mismatch = fmt::format(
      "{} is {}, but {} {} {} categories ({}) and needs {} with the background.", cited_key,
      outputs, files.empty() ? "the checkpoint" : listed(files), files.size() > 1 ? "have" : "has",
      labels.classes().size(), listed(labels.names()), labels.size());
  if (outputs > labels.size()) {
    log::warn("{} The spare outputs are never reported.", mismatch);
    return;
  }
  throw InputError("{}\n{}Remove the key to take the count from the data.", mismatch,
                   first_out_of_range(labels, outputs, datasets));
}

}  // namespace goshawk
