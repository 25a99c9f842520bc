#pragma once

#include <nlohmann/json.hpp>
#include "goshawk/structures/imported_weights.h"

namespace goshawk {

/// What comes with a file of weights about its model: a JSON file of transformers beside it, or an
/// entry of a .pth file.
class StatedSettings {
 public:
  /// `source` opens each error's message.
  StatedSettings(nlohmann::json values, std::string source);

  /// Empty if there is no such file. Throws InputError if it is no JSON object.
  static StatedSettings beside(const std::filesystem::path& weights, const char* name);

  bool empty() const { return values_.empty(); }
  bool has(const std::string& name) const { return !(*this)[name].is_null(); }
  /// Null if it is not there.
  const nlohmann::json& operator[](const std::string& name) const;
  StatedSettings section(const std::string& name) const;

  /// Sets each config key to the number, or the list of numbers, of that name, if there is one.
  void copy_numbers(std::initializer_list<std::pair<const char*, std::string>> keys_by_name,
                    Settings& settings) const;
  /// Throws InputError unless each of these is absent, or has that value.
  void require(std::initializer_list<std::pair<const char*, nlohmann::json>> values) const;
  [[noreturn]] void refuse(const std::string& name, const std::string& supported) const;

 private:
  nlohmann::json values_;
  std::string source_;
};

/// The settings of preprocessor_config.json beside the weights, over ImageNet's pixels.
Settings preprocessing_beside(const std::filesystem::path& weights);

/// The names of `count` classes from `id2label`; empty if it has none.
std::vector<std::string> hub_class_names(const StatedSettings& config, int64_t count);

/// A distinct name for each of `count` classes. Those past `names` are unused. COCO's get the names
/// that they have everywhere in Goshawk, and so does a model with no names that has a class for
/// each of COCO's ids.
std::vector<std::string> completed_class_names(std::vector<std::string> names, int64_t count);

/// Replaces the first match of each regular expression in each name, in turn.
NamedTensors renamed(const NamedTensors& tensors,
                     std::initializer_list<std::pair<const char*, const char*>> rules);

}  // namespace goshawk
