#include "goshawk/modeling/backbones/table.h"

#include <algorithm>
#include "goshawk/base/error.h"
#include "goshawk/modeling/backbones/resnet_type.h"
#include "goshawk/modeling/backbones/vit_type.h"

namespace goshawk {

std::vector<const BackboneType*> backbone_types() {
  return {
      &resnet_type(),
      &vit_type(),
  };
}

const BackboneType* find_backbone_type(const Config& config) {
  for (const BackboneType* type : backbone_types()) {
    if (std::ranges::count(type->names(), config.model.backbone) > 0) return type;
  }
  return nullptr;
}

const BackboneType& backbone_type_of(const Config& config) {
  if (const BackboneType* type = find_backbone_type(config)) return *type;
  throw InputError(
      "{} is {}, which is no backbone for this model.\nSet it to one such as R-50-FPN.",
      config.cite("MODEL.BACKBONE.CONV_BODY"), config.model.backbone);
}

}  // namespace goshawk
