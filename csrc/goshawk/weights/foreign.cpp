#include "goshawk/weights/foreign.h"

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"
#include "goshawk/weights/bisenet_settings.h"
#include "goshawk/weights/class_rows.h"
#include "goshawk/weights/implied_settings.h"
#include "goshawk/weights/layer_names.h"

namespace goshawk {
namespace {

using at::Tensor;
using enum Conventions;

Conventions framework_of(const NamedTensors& tensors) {
  const auto has = [&](const std::string& prefix) {
    const auto next = tensors.lower_bound(prefix);
    return next != tensors.end() && next->first.starts_with(prefix);
  };
  if (has("backbone.bottom_up.") || has("proposal_generator.")) return kDetectron2;
  return has("backbone.body.conv1.") || has("backbone.fpn.inner_blocks.") ? kTorchvision
                                                                          : kMaskRcnnBenchmark;
}

bool is_no_weight(const std::string& name) {
  return name.ends_with(".num_batches_tracked") ||
         name.find("anchor_generator.") != std::string::npos || name == "pixel_mean" ||
         name == "pixel_std";
}

NamedTensors renamed(const NamedTensors& tensors, const std::vector<LayerName>& layers,
                     std::string LayerName::* from, std::string LayerName::* to) {
  std::map<std::string, std::string> names;
  for (const LayerName& layer : layers) names.emplace(layer.*from, layer.*to);
  NamedTensors result;
  for (const auto& [name, tensor] : tensors) {
    if (is_no_weight(name)) continue;
    const size_t dot = name.rfind('.');
    const auto layer = names.find(name.substr(0, dot));
    if (layer == names.end() || dot == std::string::npos)
      throw InputError("there is no place for {}", excerpt(name));
    result[layer->second + name.substr(dot)] = tensor;
  }
  return result;
}

Tensor with_first_label(const Tensor& rows, double value) {
  return at::cat({at::full_like(rows.slice(1, 0, 1), value), rows}, 1);
}

/// detectron2 scores the background last, and has no box or mask for it. torchvision's RetinaNet
/// has a score for it, which never trains on an object.
void import_class_rows(NamedTensors& tensors, Conventions framework) {
  const int classes = outputs_of(tensors).value_or(2) - 1;
  change_class_rows(
      tensors, [&](ClassLayer layer, const std::string& /*name*/, const Tensor& rows) {
        if (layer == ClassLayer::kDenseScores)
          return framework == kTorchvision && classes > 1 ? rows.slice(1, 1) : rows;
        if (framework == kTorchvision) return rows;
        if (layer == ClassLayer::kScores) return rows.roll(1, 1);
        const bool shared_mask = layer == ClassLayer::kMasks && rows.size(1) == 1;
        return with_first_label(shared_mask ? rows.repeat_interleave(classes, 1) : rows, 0);
      });
}

void export_class_rows(NamedTensors& tensors, Conventions framework) {
  constexpr double kNever = -30;
  const int outputs = outputs_of(tensors).value_or(2);
  change_class_rows(tensors, [&](ClassLayer layer, const std::string& name, const Tensor& rows) {
    if (layer == ClassLayer::kDenseScores)
      return framework == kTorchvision ? with_first_label(rows, name.ends_with("bias") ? kNever : 0)
                                       : rows;
    if (framework == kDetectron2)
      return layer == ClassLayer::kScores ? rows.roll(-1, 1) : rows.slice(1, 1);
    return rows.size(1) == outputs ? rows : rows.slice(1, 1).repeat_interleave(outputs, 1);
  });
}

std::string as_lines(const Settings& settings) {
  std::string lines;
  for (const auto& [key, value] : settings) lines += fmt::format("{}: {}\n", key, value);
  return lines;
}

/// torchvision's first COCO models were trained without one, and it loads them so.
bool lacks_epsilon(const NamedTensors& theirs, const NamedTensors& ours) {
  constexpr int kOutputsByCocoId = 91;
  return outputs_of(ours) == kOutputsByCocoId &&
         !theirs.contains("backbone.body.bn1.num_batches_tracked");
}

ImportedWeights import_detector(const NamedTensors& theirs, Conventions framework,
                                const std::filesystem::path& file) {
  NamedTensors ours = renamed(theirs, layer_names(framework, layout_of(theirs, framework)),
                              &LayerName::theirs, &LayerName::ours);
  import_class_rows(ours, framework);
  Settings architecture = architecture_of(ours);
  Settings settings;
  if (framework == kDetectron2)
    settings = read_detectron2_config(file.parent_path() / "config.yaml");
  if (framework == kTorchvision && lacks_epsilon(theirs, ours))
    settings["MODEL.FROZEN_BN_EPSILON"] = "0";
  settings.merge(defaults_of(framework, architecture));
  settings.merge(architecture);
  return {.tensors = std::move(ours), .settings = as_lines(settings)};
}

}  // namespace

ImportedWeights import_weights(NamedTensors tensors, const std::filesystem::path& file) {
  const Conventions framework = framework_of(tensors);
  if (framework == kMaskRcnnBenchmark) {
    std::string settings =
        is_bisenet(tensors) ? bisenet_settings(tensors) : as_lines(settings_of_backbone(tensors));
    return {.tensors = std::move(tensors), .settings = std::move(settings)};
  }
  try {
    return import_detector(tensors, framework, file);
  } catch (const InputError& error) {
    throw InputError(
        "{} is a {} model that Goshawk cannot run: {}.\nUse a Faster R-CNN, Mask R-CNN or RetinaNet on a ResNet with a feature pyramid.",
        file.string(), name_of(framework), error.what());
  }
}

NamedTensors export_weights(NamedTensors tensors, Conventions framework) {
  export_class_rows(tensors, framework);
  const Layout layout = layout_of(tensors, kMaskRcnnBenchmark);
  if (layout.tower_norm && framework == kDetectron2)
    throw InputError("its towers' convolutions have a norm and no bias");
  return renamed(tensors, layer_names(framework, layout), &LayerName::ours, &LayerName::theirs);
}

}  // namespace goshawk
