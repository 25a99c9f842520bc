#pragma once

#include <array>
#include <map>
#include <string>

#include "goshawk/base/conventions.h"
#include "goshawk/structures/parameters.h"

namespace goshawk {

/// What decides the names of a detector's layers, beside its framework.
struct Layout {
  enum class Features { kPyramid, kC4, kC5 };

  Features features = Features::kPyramid;
  std::array<bool, 4> deformable{};  // by stage
  bool dense = false;
  bool fpn_norm = false;
  bool tower_norm = false;
  bool box_norm = false;
  bool mask_norm = false;
  int rpn_convs = 1;
  int box_convs = 0;
};

/// That of tensors with this framework's names. Goshawk's are maskrcnn-benchmark's.
Layout layout_of(const NamedTensors& tensors, Conventions names);

struct LayerName {
  std::string ours;
  std::string theirs;
};

/// Every layer that such a detector may have, in detectron2 or torchvision. Where their releases
/// differ, the present name comes first.
std::vector<LayerName> layer_names(Conventions framework, const Layout& layout);

/// The layers of a bare ResNet in detectron2, with torchvision's names as ours.
std::vector<LayerName> detectron2_resnet_names();

/// How many of "`before`N`after`" there are, counting N from `first` in steps of `step`.
int count_numbered(const NamedTensors& tensors, std::string_view before, std::string_view after,
                   int first = 0, int step = 1);

}  // namespace goshawk
