#pragma once

#include <span>
#include <vector>
#include "goshawk/structures/boxes.h"
#include "goshawk/structures/recording.h"

namespace goshawk::ops {

struct AnchorGrid {
  Tensor cell;  // [A, 4]: the anchors of the first cell
  SymInt height = 0;
  SymInt width = 0;
  SymInt stride_y = 1;
  SymInt stride_x = 1;
};

/// For each of `grids`, its anchors [H·W·A, 4]: by row, column and shape. All have the same A.
std::vector<Tensor> lay_anchors(std::span<const AnchorGrid> grids);

}  // namespace goshawk::ops
