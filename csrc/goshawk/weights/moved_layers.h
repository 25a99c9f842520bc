#pragma once

#include "goshawk/structures/parameters.h"

namespace goshawk {

/// Renames those of a plain ResNet's tensors that this model has in another place: layer4 as a RoI
/// head, and the filters of a deformable convolution. Drops a layer4 that a C4 model has no use
/// for, and the second names of an extractor that heads share.
void follow_moved_layers(NamedTensors& tensors, const Parameters& model);

/// The other way for the last: gives the box head's extractor its name in `head` too.
void name_shared_extractor(NamedTensors& tensors, const std::string& head);

}  // namespace goshawk
