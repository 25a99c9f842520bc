#pragma once

#include "goshawk/annotations/formats/json_document.h"
#include "goshawk/annotations/formats/row_mask.h"
#include "goshawk/annotations/formats/shape.h"

namespace goshawk {

/// What one control tag says of a region. JSON-MIN has it all in one record, and no ids.
struct LabelStudioResult {
  JsonNode record;  // has the image's size, and any id and parent
  JsonNode value;   // has the geometry in percent, and any labels
};

/// The regions of one image, in fractions of its sides. Counts those that have several labels in
/// `extra_labels`. Throws InputError with the region and the reason.
std::vector<Shape> read_regions(const std::vector<LabelStudioResult>& results,
                                PngDecoder decode_png, std::vector<Id>& extra_labels);

}  // namespace goshawk
