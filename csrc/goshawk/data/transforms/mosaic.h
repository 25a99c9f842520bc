#pragma once

// A mosaic is a training image made of parts of four, as in YOLOv4 (Bochkovskiy et al., 2020).

#include "goshawk/data/transforms/example.h"

namespace goshawk {

constexpr size_t kMosaicCells = 4;

/// Grey, with no objects.
Example empty_mosaic(cv::Size size);

/// Cells that cover `size`, and meet at a random point in its middle half.
std::vector<cv::Rect> mosaic_cells(cv::Size size, Random random);

/// Copies `part` and its labels into `mosaic`, with its first pixel at `origin`.
void paste_into(Example& mosaic, Example part, cv::Point origin);

}  // namespace goshawk
