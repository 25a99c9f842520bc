#include "goshawk/families/load_config.h"

#include <ranges>
#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/config/rules.h"
#include "goshawk/families/checks.h"
#include "goshawk/families/counts.h"
#include "goshawk/families/table.h"
#include "goshawk/modeling/backbones/table.h"

namespace goshawk {
namespace {

void check_group_norm(const Config& config) {
  const GroupNormOptions& norm = config.model.group_norm;
  if ((norm.groups > 0) != (norm.channels_per_group > 0)) return;
  throw InputError(
      "{} is {} and DIM_PER_GP is {}, but exactly one must be positive.\nSet the other to -1.",
      config.cite("MODEL.GROUP_NORM.NUM_GROUPS"), norm.groups, norm.channels_per_group);
}

/// maskrcnn-benchmark saves COCO's 81 for the family that is not in use.
void warn_of_misplaced_classes(const Config& config, const char* key) {
  const auto classes = config::value_of<std::optional<int>>(config, key);
  if (classes.value_or(81) == 81 || classes == label_count(config)) return;
  log::warn("{} has no effect on this model, whose class count is {}.", config.cite(key),
            family_of(config).class_key().name);
}

class FamilyRules final : public config::Rules {
 public:
  void declare_keys(const config::Section& root, Config& config) const override {
    for (const BackboneType* type : backbone_types()) {
      std::ranges::copy(type->names(),
                        std::back_inserter((root / "MODEL" / "BACKBONE").at("CONV_BODY").choices));
      type->declare_keys(root, config);
    }
    for (const Family* family : families() | std::views::reverse)
      family->declare_keys(root, config);
  }

  void translate(Config& config) const override {
    for (const Family* family : families()) family->translate(config);
  }

  void derive(Config& config) const override {
    if (const BackboneType* type = find_backbone_type(config)) type->derive(config);
    family_of(config).derive(config);
  }

  void settle(Config& config) const override {
    const Family& chosen = family_of(config);
    for (const Family* other : families()) {
      if (other == &chosen) continue;
      other->check_unchosen(config);
      warn_of_misplaced_classes(config, other->class_key().name);
    }
    chosen.check(config);
    if (const BackboneType* type = find_backbone_type(config)) {
      type->check(config);
      const FpnOptions& fpn = config.model.fpn;
      refuse_both(config, fpn.frozen_norm && fpn.group_norm, "MODEL.FPN.USE_FROZEN_BN", "USE_GN");
      check_group_norm(config);
    }
    if (const auto limit = chosen.detection_limit(config)) raise_caps_to_limit(config, *limit);
  }
};

const config::Rules& rules() {
  static const FamilyRules all;
  return all;
}

}  // namespace

Config default_config(std::span<const std::string> overrides) {
  return config::defaults(rules(), overrides);
}

Config load_config(const std::filesystem::path& file, std::span<const std::string> overrides) {
  return config::load(rules(), file, overrides);
}

std::string config_reference(const std::string& word) {
  return word.empty() ? config::reference(rules()) : config::keys_with(rules(), word);
}

}  // namespace goshawk
