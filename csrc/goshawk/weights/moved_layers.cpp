#include "goshawk/weights/moved_layers.h"

#include <set>

namespace goshawk {
namespace {

constexpr std::string_view kBody = "backbone.body.";
constexpr std::string_view kRes5Head = ".feature_extractor.head.";
constexpr std::string_view kBoxExtractor = "roi_heads.box.feature_extractor.";

/// Its name in a bare ResNet, if that is not just the name's tail; else nothing.
std::string name_in_resnet(const std::string& name) {
  constexpr std::string_view kDeformable = ".conv2.conv.weight";
  if (const size_t head = name.find(kRes5Head); head != std::string::npos)
    return name.substr(head + kRes5Head.size());
  if (!name.starts_with(kBody) || !name.ends_with(kDeformable)) return {};
  return name.substr(kBody.size(), name.size() - kBody.size() - kDeformable.size()) +
         ".conv2.weight";
}

}  // namespace

void follow_moved_layers(NamedTensors& tensors, const Parameters& model) {
  std::set<std::string> own;
  std::set<std::string> moved;
  for (const Parameter& parameter : model.all()) {
    own.insert(parameter.name);
    const std::string bare = name_in_resnet(parameter.name);
    if (bare.empty()) continue;
    for (const std::string& name : {std::string(kBody) + bare, bare}) {
      const auto found = tensors.find(name);
      if (found == tensors.end() || found->second.sizes() != parameter.value.sizes()) continue;
      tensors.try_emplace(parameter.name, found->second);
      if (parameter.name.starts_with(kBody)) moved.insert(name);
    }
  }
  const bool is_c4 = own.contains("backbone.body.layer3.0.conv1.weight") &&
                     !own.contains("backbone.body.layer4.0.conv1.weight");
  std::erase_if(tensors, [&](const auto& entry) {
    const std::string& name = entry.first;
    const size_t head = name.find(kRes5Head);
    const bool is_second_name = head != std::string::npos && !own.contains(name) &&
                                own.contains("roi_heads.box" + name.substr(head));
    return moved.contains(name) || is_second_name ||
           (is_c4 && (name.starts_with("layer4.") || name.starts_with("backbone.body.layer4.")));
  });
}

void name_shared_extractor(NamedTensors& tensors, const std::string& head) {
  NamedTensors copies;
  for (const auto& [name, tensor] : tensors) {
    if (name.starts_with(kBoxExtractor))
      copies["roi_heads." + head + ".feature_extractor." + name.substr(kBoxExtractor.size())] =
          tensor;
  }
  tensors.merge(copies);
}

}  // namespace goshawk
