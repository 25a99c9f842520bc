#pragma once

#include <span>

#include "goshawk/structures/boxes.h"
#include "goshawk/structures/instance_mask.h"

namespace goshawk::ops {

struct MaskTargets {
  Tensor chosen;  // [P] int64: positions among the N·S boxes
  Tensor masks;   // [P, side, side] float32, 0 or 1
};

/// What each of `boxes` [N, S, 4] shows of the mask that `objects` [N, S] names among its image's
/// `masks`. Boxes with a negative entry, or whose object has no mask, are left out. Polygons are
/// drawn straight at the target's size and bitmaps are sampled from their runs, both on the host,
/// for one read from the device.
MaskTargets mask_targets(const Tensor& boxes, const Tensor& objects,
                         std::span<const std::vector<InstanceMask>> masks, int side);

}  // namespace goshawk::ops
