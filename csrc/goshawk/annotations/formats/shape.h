#pragma once

#include "goshawk/annotations/dataset.h"

namespace goshawk {

struct NamedPoint {
  std::string name;
  double x = 0;
  double y = 0;
  int visibility = 2;  // 1 if it is hidden
};

/// One thing that was drawn in a labelling tool, in pixels.
struct Shape {
  Id id;
  std::string label;
  std::string group;   // shapes of one group and label are one object
  std::string unused;  // its kind, if it is of no use in detection
  std::optional<Rect> box;
  bool rotated = false;  // `box` is the upright one around what was drawn
  bool ignored = false;
  Segmentation segmentation;
  /// They go to the object of their group. Without one, only those of a `skeleton` are an object.
  std::vector<NamedPoint> keypoints;
  const Skeleton* skeleton = nullptr;

  /// The upright box around x0, y0, x1, y1, ...
  void set_box_around(std::vector<double> points);

  /// A box that is rotated clockwise about a point.
  void set_box(const Rect& upright, double degrees, double pivot_x, double pivot_y);

  void set_polygon(std::vector<double> points);

  /// As a polygon, with the ellipse's own bounds. The angle is clockwise.
  void set_ellipse(double x, double y, double radius_x, double radius_y, double degrees);

  void set_mask(Rle mask);
};

}  // namespace goshawk
