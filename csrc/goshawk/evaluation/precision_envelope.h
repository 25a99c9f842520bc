#pragma once

#include <cstdint>
#include <span>

namespace goshawk {

/// COCO's AP: the mean, over recalls of 0, 0.01, ..., 1, of the best precision at that recall or
/// above. `precisions` has the precision at each true positive, by falling score.
double average_precision(std::span<const double> precisions, double objects);

}  // namespace goshawk
