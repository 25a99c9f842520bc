#include "goshawk/config/layers.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"

namespace goshawk::config {
namespace {

constexpr uintmax_t kMaxFileBytes = 1 << 20;
constexpr int kMaxValues = 100'000;  // counted with aliases expanded

/// Flattens one YAML file into settings.
class FileReader {
 public:
  FileReader(const fs::path& file, const Schema& schema) : file_(file), schema_(schema) {
    std::error_code unknown;
    if (fs::file_size(file, unknown) > kMaxFileBytes && !unknown) {
      throw InputError("{} is larger than 1 MiB, the limit for a config.\nIs it the right file?",
                       file.string());
    }
    layer.folder = fs::absolute(file).parent_path();
    try {
      for (const YAML::Node& document : YAML::LoadAll(read_text(file))) {
        if (document.IsNull()) continue;
        if (!document.IsMap()) {
          throw InputError("{}: expected lines of KEY: VALUE.\nIs this a config file?",
                           origin(document.Mark()));
        }
        read_section(document, "", 0);
      }
    } catch (const YAML::Exception& error) {
      throw InputError(
          "{}: this is not valid YAML: {}.\nCheck the brackets and quotes, and indent with spaces.",
          origin(error.mark), error.msg);
    }
  }

  Layer layer;
  std::string base;
  std::string base_origin;

 private:
  std::string origin(const YAML::Mark& mark) const {
    return fmt::format("{}:{}", file_.string(), std::max(mark.line, 0) + 1);
  }

  void count(const YAML::Node& node, int depth) {
    if (depth > Value::kMaxDepth || ++values_ > kMaxValues) {
      throw InputError(
          "{}: a config may nest {} deep and hold {} values, and this one goes past that.",
          origin(node.Mark()), Value::kMaxDepth, kMaxValues);
    }
  }

  void read_section(const YAML::Node& section, const std::string& prefix, int depth) {
    for (const auto& entry : section) {
      count(entry.first, depth);
      const std::string name = prefix + entry.first.Scalar();
      const std::string where = origin(entry.first.Mark());
      const YAML::Node& node = entry.second;
      if (name == "_BASE_") {
        if (!node.IsScalar() || !base.empty())
          throw InputError("{}: _BASE_ takes one file.", where);
        base = node.Scalar();
        base_origin = where;
      } else if (node.IsMap() && node.size() > 0 && !schema_.has(name)) {
        read_section(node, name + ".", depth + 1);
      } else if (!(schema_.is_section(name) && (node.IsNull() || node.IsMap()))) {
        add({.key = &schema_.at(name, where), .value = to_value(node, 0), .origin = where});
      }
    }
  }

  Value to_value(const YAML::Node& node, int depth) {
    count(node, depth);
    if (node.IsNull()) return {.text = "None"};
    if (node.IsScalar()) return {.text = node.Scalar()};
    if (node.IsMap()) return {.text = node.size() == 0 ? "{}" : "{...}", .is_mapping = true};
    Value list = Value::list({});
    for (const YAML::Node& item : node) list.items.push_back(to_value(item, depth + 1));
    return list;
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
  int values_ = 0;
};

}  // namespace

std::vector<Layer> read_layers(const fs::path& file, const Schema& schema) {
  std::vector<Layer> layers;
  std::vector<fs::path> chain = {file};
  while (true) {
    const FileReader reader(chain.back(), schema);
    layers.insert(layers.begin(), reader.layer);
    if (reader.base.empty()) return layers;

    const auto in_chain = [&](const fs::path& path) {
      std::error_code absent;
      return std::ranges::any_of(chain,
                                 [&](auto& seen) { return fs::equivalent(seen, path, absent); });
    };
    fs::path base = locate(reader.base, reader.layer.folder);
    if (in_chain(base)) base = reader.layer.folder / reader.base;  // a namesake in another folder
    if (in_chain(base)) {
      throw InputError("{}: _BASE_ leads back to {}.\nA config cannot inherit from itself.",
                       reader.base_origin, reader.base);
    }
    if (!is_present(base)) {
      throw InputError("{}: _BASE_ names {}, which is neither in the working folder nor in {}.",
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
