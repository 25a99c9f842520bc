#include "goshawk/families/table.h"

#include <algorithm>
#include "goshawk/families/bisenet/family.h"
#include "goshawk/families/detr/family.h"
#include "goshawk/families/rcnn/family.h"
#include "goshawk/families/retinanet/family.h"

namespace goshawk {

std::vector<const Family*> families() {
  return {
      &bisenet_family(), &detr_family(), &rf_detr_family(), &retinanet_family(),
      &rcnn_family(),  // last, as it is the default
  };
}

const Family& family_of(const Config& config) {
  const std::vector<const Family*> all = families();
  return **std::ranges::find_if(all,
                                [&](const Family* family) { return family->is_chosen(config); });
}

}  // namespace goshawk
