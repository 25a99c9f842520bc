#include "goshawk/engine/class_comments.h"

#include <nlohmann/json.hpp>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"

namespace goshawk {
namespace {

using nlohmann::json;

constexpr std::string_view kStart = "# category: ";

Category category_in(const json& entry) {
  const json& id = entry.at("id");
  Category category{
      .id = {.text = id.is_string() ? id.get<std::string>() : std::to_string(id.get<int64_t>()),
             .quoted = id.is_string()},
      .name = entry.at("name").get<std::string>()};
  if (!entry.contains("keypoints")) return category;
  Skeleton& skeleton = category.skeleton;
  skeleton = skeleton_of(entry.at("keypoints").get<std::vector<std::string>>());
  for (const auto& [from, to] : entry.at("skeleton").get<std::vector<std::pair<int, int>>>()) {
    if (std::min(from, to) >= 1 && std::max(from, to) <= skeleton.size())
      skeleton.limbs.emplace_back(from - 1, to - 1);
  }
  return category;
}

}  // namespace

std::string class_comments(std::span<const Category> classes) {
  std::string text =
      classes.empty() ? "" : "# The classes, from label 0 on, as COCO's categories:\n";
  for (const Category& category : classes) {
    json entry = {{"id", json::parse(category.id.json())}, {"name", category.name}};
    if (category.skeleton.size() > 0) {
      entry["keypoints"] = category.skeleton.joints;
      entry["skeleton"] = json::array();
      for (const auto& [from, to] : category.skeleton.limbs)
        entry["skeleton"].push_back({from + 1, to + 1});
    }
    // In ASCII, since YAML takes some other characters for the end of a line.
    text += fmt::format("{}{}\n", kStart,
                        entry.dump(-1, ' ', /*ensure_ascii=*/true, json::error_handler_t::replace));
  }
  return text;
}

std::vector<Category> read_class_comments(const fs::path& file) {
  if (!is_file(file)) return {};
  std::vector<Category> classes;
  for (int number = 1; const std::string& line : read_lines(file, kMebibyte)) {
    try {
      if (line.starts_with(kStart))
        classes.push_back(category_in(json::parse(line.substr(kStart.size()))));
    } catch (const json::exception& error) {
      throw InputError(
          "{}:{}: this is no category with an id and a name ({}).\nMend the line, or remove all that start with \"{}\".",
          file.string(), number, error.what(), kStart);
    }
    ++number;
  }
  return classes;
}

}  // namespace goshawk
