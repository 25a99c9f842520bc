#pragma once

#include "goshawk/annotations/source.h"
#include "goshawk/config/options.h"

namespace goshawk {

/// `read_dataset`, and then the labels that are images. In Cityscapes' instance images, a pixel is
/// its class's id times 1000 plus its object's number, or the id alone in a crowd. `options` say
/// what the values of label maps stand for.
Dataset read_labels(const DatasetSource& source, const DatasetOptions& options);

/// As much of that as gives the categories, which seldom takes an image.
Dataset read_categories(const DatasetSource& source, const DatasetOptions& options);

}  // namespace goshawk
