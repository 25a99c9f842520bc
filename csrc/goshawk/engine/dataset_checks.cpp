#include "goshawk/engine/dataset_checks.h"

#include <algorithm>
#include <cmath>

#include "goshawk/annotations/box_convention.h"
#include "goshawk/annotations/repairs.h"
#include "goshawk/annotations/yolo_reader.h"
#include "goshawk/data/example.h"
#include "goshawk/data/image_scan.h"
#include "goshawk/data/resize.h"

namespace goshawk {
namespace {

constexpr Fault kThinBox{"thin_box",
                         "a box is a pixel wide or less, and is scored but not trained on"};

Exif exif_policy(const Dataset& dataset, const NameMap& policies) {
  auto policy = policies.find(dataset.name);
  if (policy == policies.end()) policy = policies.find("*");
  if (policy == policies.end() || policy->second == "auto") return Exif::kAuto;
  return policy->second == "apply" ? Exif::kApply : Exif::kIgnore;
}

/// The sizes of each level's anchors, and the aspect ratios.
AnchorOptions anchors_of(const ModelOptions& model) {
  if (!model.dense.on) return model.rpn.anchors;
  const DenseOptions& dense = model.dense;
  AnchorOptions anchors{.aspect_ratios = dense.aspect_ratios};
  for (const double base : dense.base_sizes) {
    auto& sizes = anchors.sizes.emplace_back();
    for (int i = 0; i < dense.scales_per_octave; ++i)
      sizes.push_back(base *
                      std::pow(dense.octave, static_cast<double>(i) / dense.scales_per_octave));
  }
  return anchors;
}

void add_object(double width, double height, std::span<const double> ratios, AnchorFit& fit) {
  const double size = std::sqrt(width * height);
  ++std::ranges::min_element(fit.levels, {}, [&](const AnchorFit::Level& level) {
      return std::max(level.size / size, size / level.size);
    })->objects;
  for (const AnchorFit::Level& level : fit.levels) {
    for (const double ratio : ratios) {
      const double overlap = std::min(width, level.size / std::sqrt(ratio)) *
                             std::min(height, level.size * std::sqrt(ratio));
      if (overlap >= AnchorFit::kLeastIou * (size * size + level.size * level.size - overlap))
        return;
    }
  }
  if (size < fit.levels.front().size) {
    ++fit.too_small;
  } else {
    ++(size > fit.levels.back().size ? fit.too_large : fit.too_thin);
  }
}

}  // namespace

void check_and_repair(Dataset& dataset, const Config& config, Decoding decoding) {
  const DatasetOptions& options = config.datasets;
  scan_images(dataset, {.exif = exif_policy(dataset, options.exif),
                        .deep_range = config.input.deep_range,
                        .max_unreadable = options.max_unreadable,
                        .decode_all = decoding == Decoding::kAll});
  if (dataset.format == Format::kYolo) scale_to_pixels(dataset);
  if (options.check_box_convention) require_box_convention(dataset);
  repair_objects(dataset, options.bad_boxes == "refuse" ? BadBoxes::kRefuse : BadBoxes::kDrop);
  for (Image& image : dataset.images) {
    for (Object& object : image.objects) {
      if (options.crowds == "object") object.crowd = false;
      if (!is_trainable({.box = object.box}, image))
        dataset.problems.add(kThinBox, [&] { return cite(object, image); });
    }
  }
}

void measure_anchor_fit(const Dataset& dataset, const Config& config, AnchorFit& fit) {
  const AnchorOptions anchors = anchors_of(config.model);
  if (fit.levels.empty()) {
    for (const auto& sizes : anchors.sizes) {
      for (const double size : sizes) fit.levels.push_back({.size = size});
    }
    std::ranges::sort(fit.levels, {}, &AnchorFit::Level::size);
  }
  const InputOptions& input = config.input;
  for (const Image& image : dataset.images) {
    const cv::Size view =
        resized_size({image.width, image.height}, std::ranges::max(input.train_short_sides),
                     input.train_long_side);
    for (const Object& object : image.objects) {
      if (!is_trainable(object, image)) continue;
      add_object(object.box.width * view.width / image.width,
                 object.box.height * view.height / image.height, anchors.aspect_ratios, fit);
    }
  }
}

std::optional<std::string> detection_limit_warning(const Dataset& dataset, const Config& config) {
  const int limit = config.model.detections();
  size_t most = 0;
  int64_t crowded = 0;
  for (const Image& image : dataset.images) {
    most = std::max(most, image.objects.size());
    crowded += std::ssize(image.objects) > limit ? 1 : 0;
  }
  if (limit <= 0 || crowded == 0) return std::nullopt;
  return fmt::format(
      "{}: {} images have more objects than the {} that the model may report, and one has {}. Raise {}; the scorer follows it.",
      dataset.file.string(), crowded, limit, most, config.model.detections_key());
}

}  // namespace goshawk
