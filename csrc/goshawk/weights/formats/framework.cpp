#include "goshawk/weights/formats/framework.h"

namespace goshawk {

Conventions framework_of(const NamedTensors& tensors) {
  using enum Conventions;
  const auto has = [&](const std::string& prefix) {
    const auto next = tensors.lower_bound(prefix);
    return next != tensors.end() && next->first.starts_with(prefix);
  };
  if (has("backbone.bottom_up.") || has("backbone.stem.conv1.") || has("proposal_generator."))
    return kDetectron2;
  return has("backbone.body.conv1.") || has("backbone.fpn.inner_blocks.") ? kTorchvision
                                                                          : kMaskRcnnBenchmark;
}

bool has_hub_config(const NamedTensors& tensors) {
  return tensors.contains("class_labels_classifier.weight") ||
         tensors.contains("refpoint_embed.weight");
}

}  // namespace goshawk
