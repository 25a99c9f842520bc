#include "goshawk/weights/foreign.h"

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"
#include "goshawk/weights/bisenet_settings.h"
#include "goshawk/weights/class_rows.h"
#include "goshawk/weights/detectron2_config.h"
#include "goshawk/weights/implied_settings.h"
#include "goshawk/weights/layer_names.h"

namespace goshawk {
namespace {

using at::Tensor;
using enum Conventions;

/// The bias of a score that is never high.
constexpr double kNever = -30;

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

/// Whether label 0 of torchvision's RetinaNet is the row that an export added.
bool has_idle_first_label(const NamedTensors& tensors) {
  NamedTensors copy = tensors;
  bool idle = false;
  change_class_rows(copy, [&](ClassLayer layer, const std::string& name, const Tensor& rows) {
    if (layer == ClassLayer::kDenseScores && name.ends_with("bias"))
      idle = rows.size(1) > 1 && (rows.select(1, 0) == kNever).all().item<bool>();
    return rows;
  });
  return idle;
}

/// detectron2 scores the background last, and has no box or mask for it. torchvision's RetinaNet
/// treats label 0 like any other, and no tensor tells whether it was trained as a class.
void import_class_rows(NamedTensors& tensors, Conventions framework, bool drops_first_label) {
  const int classes = outputs_of(tensors).value_or(2) - 1;
  change_class_rows(
      tensors, [&](ClassLayer layer, const std::string& /*name*/, const Tensor& rows) {
        if (layer == ClassLayer::kDenseScores) return drops_first_label ? rows.slice(1, 1) : rows;
        if (framework == kTorchvision) return rows;
        if (layer == ClassLayer::kScores) return rows.roll(1, 1);
        const bool shared_mask = layer == ClassLayer::kMasks && rows.size(1) == 1;
        return with_first_label(shared_mask ? rows.repeat_interleave(classes, 1) : rows, 0);
      });
}

void export_class_rows(NamedTensors& tensors, Conventions framework, bool adds_first_label) {
  const int outputs = outputs_of(tensors).value_or(2);
  change_class_rows(tensors, [&](ClassLayer layer, const std::string& name, const Tensor& rows) {
    if (layer == ClassLayer::kDenseScores)
      return adds_first_label ? with_first_label(rows, name.ends_with("bias") ? kNever : 0) : rows;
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
bool lacks_epsilon(const NamedTensors& theirs, const NamedTensors& ours, int their_classes) {
  constexpr int kCocoIds = 91;
  constexpr int kCocoKeypoints = 17;
  return (their_classes == kCocoIds || (their_classes == 2 && joints_of(ours) == kCocoKeypoints)) &&
         !theirs.contains("backbone.body.bn1.num_batches_tracked");
}

struct RenamedDetector {
  NamedTensors tensors;
  Settings architecture;
  bool counts_from_zero = false;
};

RenamedDetector detector_of(const NamedTensors& theirs, Conventions framework,
                            const fs::path& file) {
  try {
    const Layout layout = layout_of(theirs, framework);
    NamedTensors ours =
        renamed(theirs, layer_names(framework, layout), &LayerName::theirs, &LayerName::ours);
    const bool has_label_zero = framework == kTorchvision && layout.dense;
    const bool idle = has_label_zero && has_idle_first_label(ours);
    import_class_rows(ours, framework, idle);
    Settings architecture = architecture_of(ours);
    return {.tensors = std::move(ours),
            .architecture = std::move(architecture),
            .counts_from_zero = has_label_zero && !idle};
  } catch (const InputError& error) {
    throw InputError(
        "{} is a {} model that Goshawk cannot run: {}.\nUse a Faster, Mask or Keypoint R-CNN or a RetinaNet on a ResNet.",
        file.string(), name_of(framework), error.what());
  }
}

ImportedWeights with_defaults(RenamedDetector detector, Conventions framework, Settings settings) {
  settings.merge(defaults_of(framework, detector.architecture));
  settings.merge(detector.architecture);
  return {.tensors = std::move(detector.tensors), .settings = as_lines(settings)};
}

ImportedWeights import_detectron2(const NamedTensors& theirs, const fs::path& file) {
  const auto config = detectron2::ConfigFile::find(file);
  detectron2::require_supported(config);  // a key says more than a tensor with no place
  RenamedDetector detector = detector_of(theirs, kDetectron2, file);
  Settings settings = detectron2::settings_from(config, detector.architecture,
                                                outputs_of(detector.tensors).value_or(1) - 1);
  return with_defaults(std::move(detector), kDetectron2, std::move(settings));
}

ImportedWeights import_torchvision(const NamedTensors& theirs, const fs::path& file) {
  RenamedDetector detector = detector_of(theirs, kTorchvision, file);
  const int classes =
      outputs_of(detector.tensors).value_or(1) - (detector.counts_from_zero ? 1 : 0);
  Settings settings;
  if (detector.counts_from_zero)
    settings["MODEL.RETINANET.TORCHVISION_NUM_CLASSES"] = std::to_string(classes);
  if (lacks_epsilon(theirs, detector.tensors, classes)) settings["MODEL.FROZEN_BN_EPSILON"] = "0";
  return with_defaults(std::move(detector), kTorchvision, std::move(settings));
}

/// Other tensors, such as a classifier's, keep their names.
ImportedWeights import_detectron2_backbone(const NamedTensors& theirs) {
  std::map<std::string, std::string> names;
  for (const LayerName& layer : detectron2_resnet_names()) names[layer.theirs] = layer.ours;
  NamedTensors ours;
  for (const auto& [name, tensor] : theirs) {
    const size_t dot = std::min(name.rfind('.'), name.size());
    const auto layer = names.find(name.substr(0, dot));
    ours[layer == names.end() ? name : layer->second + name.substr(dot)] = tensor;
  }
  std::string settings = as_lines(settings_of_converted_backbone(ours));
  return {.tensors = std::move(ours), .settings = std::move(settings)};
}

}  // namespace

Conventions framework_of(const NamedTensors& tensors) {
  const auto has = [&](const std::string& prefix) {
    const auto next = tensors.lower_bound(prefix);
    return next != tensors.end() && next->first.starts_with(prefix);
  };
  if (has("backbone.bottom_up.") || has("backbone.stem.conv1.") || has("proposal_generator."))
    return kDetectron2;
  return has("backbone.body.conv1.") || has("backbone.fpn.inner_blocks.") ? kTorchvision
                                                                          : kMaskRcnnBenchmark;
}

ImportedWeights import_weights(NamedTensors tensors, const fs::path& file) {
  const Conventions framework = framework_of(tensors);
  if (framework == kDetectron2) return import_detectron2(tensors, file);
  if (framework == kTorchvision) return import_torchvision(tensors, file);
  if (tensors.contains("res2.0.conv1.weight")) return import_detectron2_backbone(tensors);
  Settings usual = settings_of_backbone(tensors);
  if (has_extension(file, ".pkl")) usual.merge(settings_of_caffe2_backbone(tensors));
  std::string settings = is_bisenet(tensors) ? bisenet_settings(tensors) : as_lines(usual);
  return {.tensors = std::move(tensors), .settings = std::move(settings)};
}

NamedTensors export_weights(NamedTensors tensors, Conventions framework, bool counts_from_zero) {
  export_class_rows(tensors, framework, framework == kTorchvision && !counts_from_zero);
  const Layout layout = layout_of(tensors, kMaskRcnnBenchmark);
  if (layout.tower_norm && framework == kDetectron2)
    throw InputError("its towers' convolutions have a norm and no bias");
  return renamed(tensors, layer_names(framework, layout), &LayerName::ours, &LayerName::theirs);
}

}  // namespace goshawk
