#pragma once

#include "goshawk/config/schema.h"

namespace goshawk::config {

/// What the modules above this one add to a config. families/load_config.cpp implements it.
class Rules {
 public:
  virtual ~Rules() = default;

  virtual void declare_keys(const Section& root, Config& config) const = 0;
  /// Rewrites a config that is in another framework's layout. It is called once, after the layers.
  virtual void translate(Config& config) const = 0;
  /// Fills in the defaults that depend on other keys, and the options that have no key.
  virtual void derive(Config& config) const = 0;
  /// Throws InputError if the model's keys do not fit together, and adjusts those that follow
  /// others.
  virtual void settle(Config& config) const = 0;
};

/// These are behind `default_config`, `load_config` and `config_reference` of
/// families/load_config.h.
Config defaults(const Rules& rules, std::span<const std::string> overrides = {});
Config load(const Rules& rules, const std::filesystem::path& file,
            std::span<const std::string> overrides);
std::string reference(const Rules& rules);

/// The keys whose name or meaning has the word, in any case.
std::string keys_with(const Rules& rules, const std::string& word);

}  // namespace goshawk::config
