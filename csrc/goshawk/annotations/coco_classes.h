#pragma once

#include "goshawk/annotations/dataset.h"

namespace goshawk {

/// The classes that a nameless model with this many outputs most likely has: COCO's 80 for 81, and
/// its ids from 1 to 90, gaps included, for torchvision's 91. None for any other count.
std::vector<Category> coco_classes_for(int outputs);

/// The one class of COCO's keypoint files.
Category coco_person();

}  // namespace goshawk
