#include "goshawk/config/layers.h"

#include <algorithm>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"
#include "goshawk/base/yaml.h"

namespace goshawk::config {
namespace {

Value to_value(const YAML::Node& node) {
  if (node.IsNull()) return {.text = "None"};
  if (node.IsScalar()) return {.text = node.Scalar()};
  Value value{.is_list = node.IsSequence(), .is_mapping = node.IsMap()};
  for (const auto& item : node) {
    if (node.IsMap()) value.items.push_back(to_value(item.first));
    value.items.push_back(
        to_value(node.IsMap() ? item.second : static_cast<const YAML::Node&>(item)));
  }
  return value;
}

/// Flattens one YAML file into settings.
class FileReader {
 public:
  FileReader(const fs::path& file, const Schema& schema) : file_(file), schema_(schema) {
    layer.folder = fs::absolute(file).parent_path();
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
        add({.key = &schema_.at(name, where), .value = to_value(node), .origin = where});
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

/// `path`, or if nothing is there, the recipe of that name that came with the program.
fs::path or_recipe(const fs::path& path) {
  if (is_present(path) || path.is_absolute()) return path;
  std::error_code unknown;
  const fs::path programs = fs::read_symlink("/proc/self/exe", unknown).parent_path();
  for (const char* home : {"../share/goshawk", "../../.."}) {  // installed, and in build/NAME/bin
    for (const fs::path& name : {path, "configs" / path}) {
      fs::path recipe = (programs / home / name).lexically_normal();
      if (*name.begin() == "configs" && is_file(recipe)) return recipe;
    }
  }
  return path;
}

}  // namespace

std::vector<Layer> read_layers(const fs::path& file, const Schema& schema) {
  std::vector<Layer> layers;
  std::vector<fs::path> chain = {or_recipe(file)};
  while (true) {
    const FileReader reader(chain.back(), schema);
    layers.insert(layers.begin(), reader.layer);
    if (reader.base.empty()) return layers;

    const auto in_chain = [&](const fs::path& path) {
      std::error_code absent;
      return std::ranges::any_of(chain,
                                 [&](auto& seen) { return fs::equivalent(seen, path, absent); });
    };
    fs::path base = or_recipe(locate(reader.base, reader.layer.folder));
    if (in_chain(base)) base = reader.layer.folder / reader.base;  // a namesake in another folder
    if (in_chain(base)) {
      throw InputError("{}: _BASE_ leads back to {}.\nA config cannot inherit from itself.",
                       reader.base_origin, reader.base);
    }
    if (!is_present(base)) {
      throw InputError(
          "{}: _BASE_ names {}, which is not in the working folder, in {}, or among the recipes.",
          reader.base_origin, reader.base, reader.layer.folder.string());
    }
    chain.push_back(base);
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

std::string locate(const std::string& path, const fs::path& folder) {
  if (path.empty()) return path;
  for (const fs::path& candidate : {fs::path(path), folder / path}) {
    if (!is_present(candidate)) continue;
    // Only the folder is resolved: a data set that is a link keeps its own name and neighbours.
    const fs::path whole = fs::absolute(candidate);
    return (fs::canonical(whole.parent_path()) / whole.filename()).lexically_normal();
  }
  return path;
}

}  // namespace goshawk::config
