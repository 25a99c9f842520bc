#pragma once

#include "goshawk/annotations/formats/row_mask.h"
#include "goshawk/annotations/source.h"

namespace goshawk {

/// Reads LabelMe's JSON files, one for each image. An image's id is its JSON file's stem. An image
/// that is only inside its JSON file is written to the cache.
Dataset read_labelme(const DatasetSource& source, PngDecoder decode_png);

}  // namespace goshawk
