#include "goshawk/config/layers.h"

#include <algorithm>

#include <fmt/ranges.h>
#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"
#include "goshawk/base/yaml.h"
#include "goshawk/config/recipes.h"

namespace goshawk::config {
namespace {

/// YAML has lost the spelling of a null by now, so one in a list, as a class called null, would
/// silently be another name.
Value to_value(const YAML::Node& node, const std::string& where) {
  if (node.IsNull()) return {.text = "None"};
  if (node.IsScalar()) return {.text = node.Scalar(), .is_quoted = node.Tag() == "!"};
  Value value{.is_list = node.IsSequence(), .is_mapping = node.IsMap()};
  const auto add = [&](const YAML::Node& item) {
    if (item.IsNull())
      throw InputError(
          "{}: an entry is empty or null.\nRemove it. If it is a name, put it in quotes.", where);
    value.items.push_back(to_value(item, where));
  };
  for (const auto& item : node) {
    if (node.IsMap()) add(item.first);
    add(node.IsMap() ? item.second : static_cast<const YAML::Node&>(item));
  }
  return value;
}

/// Flattens one YAML file into settings.
class FileReader {
 public:
  FileReader(const fs::path& file, const Schema& schema) : file_(file), schema_(schema) {
    layer.file = fs::absolute(file);
    layer.is_recipe = is_recipe(file);
    for (const YAML::Node& document : read_yaml(file)) read_section(document, "");
  }

  Layer layer;
  std::string base;
  std::string base_origin;

 private:
  void read_section(const YAML::Node& section, const std::string& prefix) {
    for (const auto& entry : section) {
      const std::string name = prefix + entry.first.Scalar();
      const std::string where = cite(file_, entry.first.Mark());
      const YAML::Node& node = entry.second;
      if (name == "_BASE_") {
        if (!node.IsScalar() || !base.empty())
          throw InputError("{}: _BASE_ takes one file.", where);
        base = node.Scalar();
        base_origin = where;
      } else if (node.IsMap() && node.size() > 0 && !schema_.has(name)) {
        read_section(node, name + ".");
      } else if (!(schema_.is_section(name) && (node.IsNull() || node.IsMap()))) {
        add({.key = &schema_.at(name, where), .value = to_value(node, where), .origin = where});
      }
    }
  }

  void add(Setting setting) {
    const auto earlier = std::ranges::find(layer.settings, setting.key, &Setting::key);
    if (earlier == layer.settings.end()) {
      layer.settings.push_back(std::move(setting));
    } else if (!equivalent(earlier->value, setting.value)) {
      throw InputError("{}: {} is {} here, but {} at {}.\nRemove one of the two.", setting.origin,
                       setting.key->name, excerpt(spelled(setting.value)),
                       excerpt(spelled(earlier->value)), earlier->origin);
    }
  }

  const fs::path& file_;
  const Schema& schema_;
};

/// `places`, and then where a recipe of that name would be.
std::vector<fs::path> with_recipes(std::vector<fs::path> places, const fs::path& name) {
  for (const fs::path& home : name.is_relative() ? recipe_homes() : std::vector<fs::path>()) {
    if (!name.empty() && *name.begin() == "configs") places.push_back(home / name);
    places.push_back(home / "configs" / name);
  }
  return places;
}

/// The folder is resolved and not the file, so that a link keeps its own name and neighbours.
fs::path in_real_folder(const fs::path& path) {
  const fs::path whole = fs::absolute(path);
  return (fs::canonical(whole.parent_path()) / whole.filename()).lexically_normal();
}

/// A file in the chain is passed over, so that a config may be based on its namesake elsewhere.
fs::path find_base(const FileReader& reader, const std::vector<fs::path>& chain) {
  const fs::path folder = reader.layer.file.parent_path();
  bool leads_back = false;
  for (const fs::path& base : with_recipes({folder / reader.base, reader.base}, reader.base)) {
    if (!is_present(base)) continue;
    std::error_code absent;
    leads_back = std::ranges::any_of(
        chain, [&](const fs::path& seen) { return fs::equivalent(seen, base, absent); });
    if (!leads_back) return in_real_folder(base);
  }
  if (leads_back) {
    throw InputError("{}: _BASE_ leads back to {}.\nA config cannot inherit from itself.",
                     reader.base_origin, reader.base);
  }
  throw InputError(
      "{}: _BASE_ names {}, which is not in {}, in the working folder, or among the recipes.",
      reader.base_origin, reader.base, folder.string());
}

}  // namespace

std::vector<Layer> read_layers(const fs::path& file, const Schema& schema) {
  const std::vector<fs::path> places = with_recipes({file}, file);
  const auto found = std::ranges::find_if(places, is_present);
  if (found == places.end()) {
    const std::vector<std::string> names = recipe_names();
    throw InputError(
        "cannot read {}: there is no such file or recipe.\nThe nearest recipe is {}. All of them:\n  {}",
        file.string(), nearest(file.string(), names), fmt::join(names, "\n  "));
  }
  std::vector<Layer> layers;
  std::vector<fs::path> chain = {*found};
  while (true) {
    const FileReader reader(chain.back(), schema);
    layers.insert(layers.begin(), reader.layer);
    if (reader.base.empty()) return layers;
    chain.push_back(find_base(reader, chain));
  }
}

Layer parse_overrides(std::span<const std::string> words, const Schema& schema) {
  const std::string origin = "command line";
  Layer layer;
  for (size_t i = 0; i < words.size(); i += 2) {
    if (words[i].find('=') != std::string::npos) {
      throw InputError("{}: {} joins a key and its value.\nWrite them as two words: KEY VALUE.",
                       origin, excerpt(words[i]));
    }
    const Key& key = schema.at(words[i], origin);
    if (i + 1 == words.size()) {
      throw InputError("{}: {} has no value.\nSettings come in pairs: KEY VALUE.", origin,
                       key.name);
    }
    layer.settings.push_back({.key = &key, .value = {.text = words[i + 1]}, .origin = origin});
  }
  return layer;
}

std::string locate(const std::string& path, const fs::path& folder, const std::string& origin) {
  if (path.empty()) return path;
  const fs::path beside = folder / path;
  if (!is_present(path)) return is_present(beside) ? in_real_folder(beside).string() : path;
  if (std::error_code absent; is_present(beside) && !fs::equivalent(path, beside, absent)) {
    log::warn(
        "{}: {} is taken from the working folder, though there is also {}. To choose that, give its full path.",
        origin, path, beside.string());
  }
  return in_real_folder(path);
}

}  // namespace goshawk::config
