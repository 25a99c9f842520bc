#pragma once

#include "goshawk/annotations/results.h"

namespace goshawk {

/// A detection as a label that a person can correct: inside its image, and with its mask as one
/// polygon of few points. Nothing if no part of it is in the image.
std::optional<Object> as_label(const Result& result, const Image& image);

}  // namespace goshawk
