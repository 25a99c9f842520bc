#pragma once

#include <set>

#include "goshawk/annotations/formats/shape.h"
#include "goshawk/annotations/source.h"

namespace goshawk {

/// Makes a data set's objects and categories from the shapes that were drawn on its images.
class DatasetBuilder {
 public:
  DatasetBuilder(const DatasetSource& source, ExifFrame frame);

  Problems& problems() { return dataset_.problems; }

  /// Categories that are declared come first, in that order, and the rest in alphabetical order.
  void declare_class(const std::string& name);

  /// Throws InputError, with the place, for a shape that is past a limit.
  void add_image(Image image, std::vector<Shape> shapes);

  /// Shapes without a class are ignored regions; if none has one, all are of the class "object".
  Dataset finish();

 private:
  struct Class {
    int index = 0;  // until `finish` orders them
    bool declared = false;
    Skeleton skeleton;  // as declared
    std::set<std::string> keypoint_names;
  };

  struct Pose {
    size_t image = 0;
    size_t object = 0;
    std::vector<NamedPoint> keypoints;
  };

  Class& class_named(const std::string& name);
  void add_object(Shape& shape);
  std::vector<int> make_categories();
  void place_keypoints(const std::vector<int>& categories);

  Dataset dataset_;
  std::map<std::string, Class> classes_;
  std::vector<Pose> poses_;
  std::set<std::string> image_ids_;
};

}  // namespace goshawk
