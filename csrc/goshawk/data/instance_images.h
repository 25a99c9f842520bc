#pragma once

#include "goshawk/annotations/source.h"

namespace goshawk {

/// `read_dataset`, and then the objects of any instance images. In those, a pixel is its class's id
/// times 1000 plus its object's number, or the id alone in a crowd.
Dataset read_labels(const DatasetSource& source);

}  // namespace goshawk
