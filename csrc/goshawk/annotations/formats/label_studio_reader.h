#pragma once

#include "goshawk/annotations/formats/row_mask.h"
#include "goshawk/annotations/source.h"

namespace goshawk {

/// Reads Label Studio's JSON or JSON-MIN. An image's id is its task's. Coordinates stay fractions
/// of the image's sides, and images are not looked for.
Dataset read_label_studio(const DatasetSource& source, PngDecoder decode_png);

}  // namespace goshawk
