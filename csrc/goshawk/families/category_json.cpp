#include "goshawk/families/category_json.h"

#include <nlohmann/json.hpp>

#include "goshawk/base/text.h"

namespace goshawk {

using nlohmann::json;

json category_json(const Category& category) {
  json entry = {{"id", json::parse(category.id.json())}, {"name", category.name}};
  if (category.threshold) entry["threshold"] = *category.threshold;
  if (category.skeleton.size() == 0) return entry;
  entry["keypoints"] = category.skeleton.keypoints;
  entry["skeleton"] = json::array();
  for (const auto& [from, to] : category.skeleton.edges)
    entry["skeleton"].push_back({from + 1, to + 1});
  return entry;
}

Category category_in(const json& entry) {
  const json& id = entry.at("id");
  Category category{
      .id = {.text = id.is_number() ? id.dump() : id.get<std::string>(), .quoted = id.is_string()},
      .name = normal_name(entry.at("name").get<std::string>())};
  if (entry.contains("threshold")) category.threshold = entry.at("threshold").get<double>();
  if (!entry.contains("keypoints")) return category;
  Skeleton& skeleton = category.skeleton;
  skeleton = skeleton_of(entry.at("keypoints").get<std::vector<std::string>>());
  for (const auto& [from, to] : entry.at("skeleton").get<std::vector<std::pair<int, int>>>()) {
    if (std::min(from, to) >= 1 && std::max(from, to) <= skeleton.size())
      skeleton.edges.emplace_back(from - 1, to - 1);
  }
  return category;
}

}  // namespace goshawk
