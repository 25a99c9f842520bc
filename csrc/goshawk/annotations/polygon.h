#pragma once

#include <vector>

#include "goshawk/annotations/rle.h"

namespace goshawk {

/// The parts of one object, each as x0, y0, x1, y1, ... with three points or more.
using Polygons = std::vector<std::vector<double>>;

/// The union of the parts, with exactly the pixels that the COCO API gives. Points may lie
/// anywhere: the work is bounded by the number of points times the width.
Rle rasterize(const Polygons& polygons, int height, int width);

Rect bounds_of(const Polygons& polygons);

}  // namespace goshawk
