#pragma once

// Masks as a kernel reads them. It includes no LibTorch, so nvcc reads it quickly.

#include <cstdint>

namespace goshawk {

/// Along one axis, input = scale · original + shift.
struct MaskPlacement {
  float scale = 1;
  float shift = 0;
};

struct MaskEdge {
  float x0;
  float y0;
  float x1;
  float y1;
  int32_t ends_part;
};

/// An object's mask: a range of edges, or of the column-major indices at which a bitmap toggles.
struct MaskEntry {
  enum class Kind : int32_t { kNone, kPolygons, kBitmap };

  Kind kind = Kind::kNone;
  int32_t first = 0;
  int32_t end = 0;
  int32_t height = 0;  // this and the rest are a bitmap's
  int32_t width = 0;
  MaskPlacement x;
  MaskPlacement y;
};

}  // namespace goshawk
