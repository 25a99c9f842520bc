#pragma once

#include "goshawk/annotations/source.h"

namespace goshawk {

/// Reads an export or a project of the VGG Image Annotator, versions 1 and 2. An image's id is its
/// file's name. The class is one of the regions' attributes. Images are not looked for.
Dataset read_via(const DatasetSource& source);

}  // namespace goshawk
