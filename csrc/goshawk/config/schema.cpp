#include "goshawk/config/schema.h"

#include <algorithm>

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"

namespace goshawk::config {
namespace {

/// FreeAnchor's layout, and maskrcnn-benchmark's of 2018, have other names for some keys.
std::string present_name(const std::string& name) {
  if (name == "MODEL.BACKBONE.OUT_CHANNELS") return "MODEL.RESNETS.BACKBONE_OUT_CHANNELS";
  for (const std::string key : {"NUM_CLASSES", "ANCHOR_SIZES", "ANCHOR_STRIDES", "ASPECT_RATIOS",
                                "OCTAVE", "SCALES_PER_OCTAVE", "STRADDLE_THRESH", "NUM_CONVS",
                                "BBOX_REG_BETA", "LOSS_ALPHA", "LOSS_GAMMA", "PRIOR_PROB",
                                "PRE_NMS_TOP_N", "LOW_QUALITY_MATCHES", "LOW_QUALITY_THRESHOLD"}) {
    if (name == "RETINANET." + key) return "MODEL." + name;
  }
  return name;
}

std::string_view last_part(std::string_view name) {
  return name.substr(name.rfind('.') + 1);
}

}  // namespace

Schema::Schema(Config& config) {
  const Section root(keys_, "");
  declare_keys(root, config);
  declare_unbuilt_keys(root);
}

const Key& Schema::at(const std::string& name, const std::string& origin) const {
  const auto found = std::ranges::find(keys_, present_name(name), &Key::name);
  if (found != keys_.end()) return *found;
  if (is_section(name)) {
    const auto first = std::ranges::find_if(
        keys_, [&](const Key& key) { return key.name.starts_with(name + "."); });
    throw InputError("{}: {} is a group of keys and takes no value.\nSet a key in it, such as {}.",
                     origin, name, first->name);
  }
  // A key in the wrong group, as after a slip in indentation, is likelier than a misspelt one.
  std::vector<std::string> all;
  std::vector<std::string> namesakes;
  for (const Key& key : keys_) {
    all.push_back(key.name);
    if (last_part(key.name) == last_part(name)) namesakes.push_back(key.name);
  }
  throw InputError("{}: {} is not a config key.\nThe nearest key is {}.", origin, excerpt(name),
                   nearest(name, namesakes.empty() ? all : namesakes));
}

bool Schema::has(const std::string& name) const {
  return std::ranges::count(keys_, present_name(name), &Key::name) > 0;
}

bool Schema::is_section(const std::string& name) const {
  return std::ranges::any_of(keys_,
                             [&](const Key& key) { return key.name.starts_with(name + "."); });
}

Key& Section::add(const char* name, Field field, const char* default_text,
                  const char* meaning) const {
  keys_->push_back(
      {.name = prefix_ + name, .default_text = default_text, .meaning = meaning, .field = field});
  return keys_->back();
}

void Section::inert(const char* name, const char* default_text, const char* reason) const {
  add(name, {}, default_text, reason);
}

void Section::unread(const char* name, const char* default_text, const char* reason) const {
  add(name, {}, default_text, reason).warns_if_set = true;
}

void Section::unbuilt(const char* feature,
                      std::initializer_list<std::pair<const char*, const char*>> defaults) const {
  for (const auto& [name, default_text] : defaults) {
    add(name, {}, default_text, "").unbuilt_feature = feature;
  }
}

}  // namespace goshawk::config
