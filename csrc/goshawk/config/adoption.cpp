#include "goshawk/config/adoption.h"

#include <algorithm>
#include <array>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"

namespace goshawk::config {
namespace {

constexpr const char* kBackbone = "MODEL.BACKBONE.CONV_BODY";

/// These three mean something only together.
constexpr std::array<std::string_view, 3> kPixelKeys = {"INPUT.TO_BGR255", "INPUT.PIXEL_MEAN",
                                                        "INPUT.PIXEL_STD"};

bool travels(const Schema& schema, const std::string& name) {
  return schema.has(name) && schema.at(name, "").travel != Travel::kNever;
}

/// Whether two recipes that differ in it are for different models.
bool names_the_model(const std::string& name) {
  return name == kBackbone || name == "MODEL.META_ARCHITECTURE" || name.ends_with("_ON");
}

/// Not those of the data, the device, the folder or the class count, which a run does not decide.
bool is_a_choice(const Key& key) {
  const std::string section = key.name.substr(0, key.name.find('.'));
  if (section == "MODEL" || section == "FREEANCHOR") return key.travel != Travel::kNever;
  return key.is_auto == nullptr && key.name != "DATALOADER.NUM_WORKERS" &&
         (section == "INPUT" || section == "SOLVER" || section == "TEST" ||
          section == "DATALOADER");
}

/// The weights' values of the model's keys, where they are not the config's.
struct Difference {
  const Key* key;
  Value value;
};

std::vector<Difference> differences(const Schema& schema, const std::string& yaml) {
  std::vector<Difference> found;
  for (const auto& [name, text] : values_in(yaml)) {
    if (!travels(schema, name)) continue;
    const Key& key = schema.at(name, "");
    const auto present = key.yaml();
    if (present && !equivalent({*present}, {text})) found.push_back({.key = &key, .value = {text}});
  }
  return found;
}

std::string described(const Difference& difference) {
  return fmt::format("{} {}", difference.key->name, excerpt(difference.value.text));
}

/// Sets those that the config leaves open, and returns them. Warns of bound ones that it does not.
std::vector<std::string> take(Config& config, std::span<const Difference> offered,
                              const std::string& source) {
  const auto is_set = [&](std::string_view name) {
    return config.origins.contains(std::string(name));
  };
  const bool has_own_pixels = std::ranges::any_of(kPixelKeys, is_set);
  std::vector<std::string> taken;
  std::vector<std::string> refused;
  for (const Difference& difference : offered) {
    const std::string& name = difference.key->name;
    if (std::ranges::count(kPixelKeys, name) > 0 ? has_own_pixels : is_set(name)) {
      if (difference.key->travel == Travel::kAlways) refused.push_back(described(difference));
      continue;
    }
    difference.key->set(difference.value, source);
    config.origins[name] = source;
    taken.push_back(described(difference));
  }
  if (!refused.empty()) {
    log::warn(
        "{} was made for {}, but the config says otherwise, and stands. Remove those keys from it to follow the weights.",
        source, listed(refused));
  }
  return taken;
}

}  // namespace

void adopt_model(Config& config, const Schema& schema, const std::string& yaml,
                 const std::string& source) {
  const std::string cited = config.cite(kBackbone);
  config.origins.erase(kBackbone);
  take(config, differences(schema, yaml), source);
  // Those that equal the defaults are the weights' choice too, and nothing may be derived for them.
  for (const auto& [name, text] : values_in(yaml)) {
    if (travels(schema, name)) config.origins.try_emplace(name, source);
  }
  if (!config.model.awaits_weights()) return;
  throw ConfigError(
      "{}\nOnly Goshawk's checkpoints and whole detectors of detectron2, torchvision, transformers and rfdetr describe themselves. For other weights, give a config that names the model.",
      source.empty() ? cited + " is auto, but MODEL.WEIGHT is empty."
                     : source + " does not say what model it is for.");
}

void adopt_bound_settings(Config& config, const Schema& schema, const std::string& yaml,
                          const std::string& source) {
  std::vector<Difference> bound;
  std::vector<std::string> others;
  for (const Difference& difference : differences(schema, yaml)) {
    if (difference.key->travel == Travel::kAlways) {
      bound.push_back(difference);
    } else if (difference.key->name.starts_with("MODEL.")) {
      others.push_back(described(difference));
    }
  }
  const std::string framework = config.model.framework;
  const std::vector<std::string> taken = take(config, bound, source);
  if (!taken.empty()) log::info("These settings come with the weights: {}", listed(taken));
  if (config.model.framework != framework && !others.empty()) {
    log::warn(
        "The config's model is not quite that of {}, which has {}. For that very model, use finetune/from_weights.yaml.",
        source, listed(others, 4));
  }
}

bool adopt_choices(Config& config, const Schema& schema, const std::string& yaml,
                   const std::set<std::string>& except) {
  const std::map<std::string, std::string> saved = values_in(yaml);
  if (!saved.contains("SEED")) return false;  // these are another framework's weights
  // A release that lacked a key did what its default does.
  const auto saved_value = [&](const Key& key) {
    return Value{saved.contains(key.name) ? saved.at(key.name) : key.default_text};
  };
  const auto is_open = [&](const Key& key) {
    return key.yaml() && is_a_choice(key) && !config.user_keys.contains(key.name);
  };
  const auto differs = [&](const Key& key) {
    return !equivalent({key.yaml().value_or("")}, saved_value(key));
  };
  const bool is_another_model = std::ranges::any_of(schema.keys(), [&](const Key& key) {
    return names_the_model(key.name) && is_open(key) && differs(key);
  });

  std::vector<Difference> changes;
  std::set<std::string> kept;
  for (const Key& key : schema.keys()) {
    if (!is_open(key) || except.contains(key.name)) continue;
    // The recipe of another model still gets the sizes that the weights have learnt on.
    if (is_another_model && !key.name.starts_with("INPUT.") && !key.name.starts_with("TEST."))
      continue;
    kept.insert(key.name);
    if (differs(key)) changes.push_back({.key = &key, .value = saved_value(key)});
  }
  config.kept_keys = std::move(kept);
  for (const auto& [key, value] : changes)
    key->set(value, config.origins[key->name] = "the run's own settings");
  return !changes.empty();
}

}  // namespace goshawk::config
