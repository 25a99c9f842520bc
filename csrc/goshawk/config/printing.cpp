// The config as text: the resolved YAML, its changes, and the reference of keys.

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"
#include "goshawk/base/url.h"
#include "goshawk/config/rules.h"
#include "goshawk/config/schema.h"

namespace goshawk {
namespace {

using config::Key;

std::string section_of(const Key& key) {
  const size_t dot = key.name.rfind('.');
  return dot == std::string::npos ? "" : key.name.substr(0, dot);
}

std::string default_of(const Key& key) {
  return config::spelled({key.default_text});
}

std::string supported_keys(const config::Schema& schema) {
  std::vector<std::string> sections;
  std::map<std::string, std::string> rows;
  for (const Key& key : schema.keys()) {
    if (!key.yaml()) continue;
    const std::string section = section_of(key);
    if (!rows.contains(section)) sections.push_back(section);
    rows[section] +=
        fmt::format("| `{}` | `{}` | {} | {} |\n", key.name.substr(key.name.rfind('.') + 1),
                    default_of(key), key.accepted(), key.meaning);
  }
  std::string text;
  for (const std::string& section : sections) {
    text += fmt::format("\n## {}\n\n| Key | Default | Accepts | Meaning |\n|---|---|---|---|\n{}",
                        section.empty() ? "Top level" : section, rows[section]);
  }
  return text;
}

std::string other_keys(const config::Schema& schema) {
  std::string inert;
  std::string choices;
  std::map<std::string, std::vector<std::string>> unbuilt;
  for (const Key& key : schema.keys()) {
    if (!key.unbuilt_feature.empty()) {
      unbuilt[key.unbuilt_feature].push_back("`" + key.name + "`");
    } else if (!key.yaml()) {
      inert += fmt::format("| `{}` | {} |\n", key.name, key.meaning);
    } else if (!key.unbuilt_choices.empty()) {
      choices += fmt::format("| `{}` | {} |\n", key.name, listed(key.unbuilt_choices));
    }
  }
  std::string features;
  for (const auto& [feature, keys] : unbuilt) {
    features += fmt::format("| {} | {} |\n", feature, listed(keys, keys.size()));
  }
  return fmt::format(
      "\n## Accepted, with no effect\n\n| Key | Why |\n|---|---|\n{}"
      "\n## Not supported\n\nThese values are refused.\n\n| Key | Values |\n|---|---|\n{}"
      "\nThese keys are accepted at their defaults and refused at any other value.\n\n"
      "| Feature | Keys |\n|---|---|\n{}",
      inert, choices, features);
}

}  // namespace

std::map<std::string, std::string> values_in(const std::string& yaml) {
  std::map<std::string, std::string> values;
  std::vector<std::string> path;
  std::istringstream lines(yaml);
  for (std::string line; std::getline(lines, line);) {
    const size_t indent = line.find_first_not_of(' ');
    const size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    path.resize(indent / 2);
    path.push_back(line.substr(indent, colon - indent));
    if (colon + 2 < line.size())
      values[fmt::to_string(fmt::join(path, "."))] = line.substr(colon + 2);
  }
  return values;
}

std::vector<SettingChange> changes_since(const std::string& yaml, const Config& config) {
  const auto earlier = values_in(with_public_urls(yaml));  // formats 1 and 2 stored URLs whole
  std::vector<SettingChange> changes;
  for (const auto& [key, value] : values_in(to_yaml(config))) {
    const auto before = earlier.find(key);
    if (before != earlier.end() && before->second != value)
      changes.push_back({.key = key, .before = before->second, .after = value});
  }
  return changes;
}

// Runs store a digest of this. Since defaults are left out, a key of a later release changes
// nothing.
std::string inference_settings(const Config& config) {
  Config defaults = config::defaults(*config.rules);
  const config::Schema schema(defaults);
  std::string settings;
  for (const SettingChange& change : changes_since(to_yaml(defaults), config)) {
    if (schema.at(change.key, "").is_for_inference)
      settings += fmt::format("{} {}\n", change.key, change.after);
  }
  return settings;
}

std::string to_yaml(const Config& config) {
  Config copy = config;
  copy.weight = public_url(copy.weight);
  const config::Schema schema(copy);
  std::map<std::string, std::string> sorted;
  for (const Key& key : schema.keys()) {
    if (const auto value = key.yaml()) sorted[key.name] = *value;
  }
  std::string text;
  std::string previous;
  for (const auto& [name, value] : sorted) {
    size_t start = 0;
    std::string indent;
    for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', start)) {
      if (!previous.starts_with(name.substr(0, dot + 1))) {
        text += fmt::format("{}{}:\n", indent, name.substr(start, dot - start));
      }
      indent += "  ";
      start = dot + 1;
    }
    text += fmt::format("{}{}: {}\n", indent, name.substr(start), value);
    previous = name;
  }
  return text;
}

std::string config::reference(const Rules& rules) {
  Config config{.rules = &rules};
  const config::Schema schema(config);
  return "# Config keys\n\nGenerated by `train_net --list-keys`. "
         "[Training](training.md#write-a-config) explains the syntax.\n" +
         supported_keys(schema) + other_keys(schema);
}

std::string config::keys_with(const Rules& rules, const std::string& word) {
  Config config{.rules = &rules};
  const config::Schema schema(config);
  std::string text;
  for (const Key& key : schema.keys()) {
    if (key.yaml() &&
        lower_case(key.name + ' ' + key.meaning).find(lower_case(word)) != std::string::npos)
      text += fmt::format("{} {}\n    {}. Accepts {}.\n", key.name, default_of(key), key.meaning,
                          key.accepted());
  }
  if (text.empty())
    throw InputError("no key's name or meaning has \"{}\".\nTry a shorter word, or none.",
                     excerpt(word));
  return text;
}

}  // namespace goshawk
