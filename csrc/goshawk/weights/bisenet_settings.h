#pragma once

#include <string>
#include "goshawk/structures/parameters.h"

namespace goshawk {

/// Whether these are all or part of a BiSeNetV2.
bool is_bisenet(const NamedTensors& tensors);

/// The settings, in lines of "KEY: value", of a whole model that the original code trained. It
/// fixes the pixels' scale by the data set, which the number of classes gives away.
std::string bisenet_settings(const NamedTensors& tensors);

}  // namespace goshawk
