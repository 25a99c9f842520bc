#pragma once

#include <deque>
#include <string>

#include "goshawk/config/config.h"
#include "goshawk/config/key.h"

namespace goshawk::config {

constexpr int kMaxSide = 32768;  // of the network's input

/// All keys, bound to the fields of one Config.
class Schema {
 public:
  explicit Schema(Config& config);

  const std::deque<Key>& keys() const { return keys_; }

  /// The key of this name or former name. Throws InputError, starting with `origin`, if none.
  const Key& at(const std::string& name, const std::string& origin) const;

  bool has(const std::string& name) const;

  /// Whether `name` is a group of keys, such as MODEL.RPN.
  bool is_section(const std::string& name) const;

 private:
  std::deque<Key> keys_;
};

/// Declares the keys under one prefix.
class Section {
 public:
  Section(std::deque<Key>& keys, std::string prefix) : keys_(&keys), prefix_(std::move(prefix)) {}

  Section operator/(const std::string& name) const { return {*keys_, prefix_ + name + "."}; }

  Key& add(const char* name, Field field, const char* default_text, const char* meaning) const;

  /// A key that changes no result in the older frameworks either.
  void inert(const char* name, const char* default_text, const char* reason) const;

  /// The same, for one that looks as if it did. Any value but the default gets a warning.
  void unread(const char* name, const char* default_text, const char* reason) const;

  /// Keys, with their defaults, of a feature that Goshawk lacks. Any other value is refused.
  void unbuilt(const char* feature,
               std::initializer_list<std::pair<const char*, const char*>> defaults) const;

 private:
  std::deque<Key>* keys_;
  std::string prefix_;
};

void declare_keys(const Section& root, Config& config);
void declare_data_keys(const Section& root, Config& config);
void declare_test_keys(const Section& test, Config& config);
void declare_solver_keys(const Section& solver, SolverOptions& options);
void declare_dense_keys(const Section& root, DenseOptions& options);
void declare_semantic_keys(const Section& root, Config& config);
void declare_unbuilt_keys(const Section& root);
void declare_matcher(const Section& section, MatcherOptions& options, const char* foreground,
                     const char* background);

}  // namespace goshawk::config
