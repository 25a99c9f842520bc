#include "goshawk/families/detr/weights/stated_settings.h"

#include <regex>
#include <set>
#include "goshawk/annotations/coco_classes.h"
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"
#include "goshawk/modeling/backbones/backbone_type.h"

namespace goshawk {

using nlohmann::json;

StatedSettings::StatedSettings(json values, std::string source)
    : values_(values.is_object() ? std::move(values) : json::object()),
      source_(std::move(source)) {}

StatedSettings StatedSettings::beside(const fs::path& weights, const char* name) {
  constexpr int kDeepest = 32;
  const fs::path file = weights.parent_path() / name;
  if (!is_file(file)) return {{}, file.string()};
  std::string fault = "it is no JSON object";
  try {
    json values =
        json::parse(read_text(file, 16 * kMebibyte),
                    [](int depth, json::parse_event_t, const json&) { return depth < kDeepest; });
    if (values.is_object()) return {std::move(values), file.string()};
  } catch (const json::exception& error) {
    fault = printable(truncated(error.what(), 200));
  }
  throw InputError(
      "{} cannot be read: {}.\nUse the file that transformers saved with these weights.",
      file.string(), fault);
}

const json& StatedSettings::operator[](const std::string& name) const {
  static const json absent;
  const auto found = values_.find(name);
  return found == values_.end() ? absent : *found;
}

StatedSettings StatedSettings::section(const std::string& name) const {
  return {(*this)[name], fmt::format("{}, in {}", source_, name)};
}

void StatedSettings::copy_numbers(
    std::initializer_list<std::pair<const char*, std::string>> keys_by_name,
    Settings& settings) const {
  for (const auto& [name, key] : keys_by_name) {
    const json& value = (*this)[name];
    if (value.is_null()) continue;
    // A single value is a range of one.
    if (value.is_object() || !std::ranges::all_of(value, &json::is_number)) refuse(name, "numbers");
    settings[key] = value.dump();
  }
}

void StatedSettings::require(std::initializer_list<std::pair<const char*, json>> values) const {
  for (const auto& [name, wanted] : values) {
    const json& value = (*this)[name];
    // A pickle's booleans are read as numbers.
    const bool is_same =
        value == wanted || (wanted.is_boolean() && value == (wanted == true ? 1 : 0));
    if (!value.is_null() && !is_same) refuse(name, wanted.dump());
  }
}

void StatedSettings::refuse(const std::string& name, const std::string& supported) const {
  throw InputError("{}: {} is {}, but Goshawk supports only {}.\nUse a model that was made so.",
                   source_, name, excerpt((*this)[name].dump()), supported);
}

Settings preprocessing_beside(const fs::path& weights) {
  constexpr int kBilinear = 2;  // in Pillow
  const StatedSettings stated = StatedSettings::beside(weights, "preprocessor_config.json");
  stated.require({{"do_resize", true},
                  {"do_rescale", true},
                  {"do_normalize", true},
                  {"resample", kBilinear},
                  {"rescale_factor", 1.0 / 255}});
  Settings settings = imagenet_preprocessing();
  stated.copy_numbers({{"image_mean", "INPUT.PIXEL_MEAN"},
                       {"image_std", "INPUT.PIXEL_STD"},
                       {"max_size", "INPUT.MAX_SIZE_TEST"}},
                      settings);
  const StatedSettings size = stated.section("size");
  if (size.empty()) stated.copy_numbers({{"size", "INPUT.MIN_SIZE_TEST"}}, settings);
  if (size["height"] != size["width"] || size.has("max_height"))
    stated.refuse("size", "a square, or a shortest and a longest edge");
  size.copy_numbers({{"shortest_edge", "INPUT.MIN_SIZE_TEST"},
                     {"longest_edge", "INPUT.MAX_SIZE_TEST"},
                     {"height", "INPUT.MIN_SIZE_TEST"}},
                    settings);
  settings["INPUT.RESIZE"] = size.has("height") ? "square" : "transformers";
  return settings;
}

std::vector<std::string> hub_class_names(const StatedSettings& config, int64_t count) {
  const StatedSettings labels = config.section("id2label");
  std::vector<std::string> names;
  if (std::ssize(config["id2label"]) > count)
    config.refuse("id2label",
                  fmt::format("as many names as the weights have classes, which is {}", count));
  for (int64_t id = 0; id < count && !labels.empty(); ++id) {
    const json& name = labels[std::to_string(id)];
    names.push_back(name.is_string() ? name.get<std::string>() : "");
  }
  return names;
}

std::vector<std::string> completed_class_names(std::vector<std::string> names, int64_t count) {
  if (const std::vector<Category> coco = coco_classes_for(static_cast<int>(count));
      std::ssize(coco) == count - 1 && count == 91) {
    std::vector<std::string> by_id = {"unused 0"};
    std::vector<std::string> used;
    bool fits_ids = std::ssize(names) == count;
    for (const Category& category : coco) {
      const bool is_used = !category.name.starts_with("unused ");
      if (is_used) used.push_back(category.name);
      fits_ids = fits_ids && (!is_used || names[by_id.size()] == category.name);
      by_id.push_back(category.name);
    }
    if (names.empty() || names == used || fits_ids) return by_id;
  }
  if (names.empty()) return names;
  names.resize(count);
  std::set<std::string> seen;
  for (int64_t id = 0; std::string& name : names) {
    name = normal_name(name);
    if (name.empty() || name == "N/A") name = fmt::format("unused {}", id);
    while (!seen.insert(name).second) name += fmt::format(" {}", id);
    ++id;
  }
  return names;
}

NamedTensors renamed(const NamedTensors& tensors,
                     std::initializer_list<std::pair<const char*, const char*>> rules) {
  constexpr size_t kLongest = 500;  // std::regex recurses on each letter
  NamedTensors all = tensors;
  for (const auto& [from, to] : rules) {
    const std::regex pattern(from);
    for (const auto& [name, tensor] : std::exchange(all, {}))
      all[name.size() > kLongest
              ? name
              : std::regex_replace(name, pattern, to, std::regex_constants::format_first_only)] =
          tensor;
  }
  return all;
}

}  // namespace goshawk
