#pragma once

#include "goshawk/families/checks.h"
#include "goshawk/families/family.h"
#include "goshawk/modeling/losses/normalizer.h"
#include "goshawk/modeling/necks/build_neck.h"

// A whole family in one file, which docs/architecture.md walks through. Its model finds one object
// in each image: it averages the coarsest feature map, and reads a class and a box from that.

namespace goshawk {

struct ToyOptions {
  std::optional<int> classes;
  double box_weight{};
};

class ToyModel final : public Model {
 public:
  ToyModel(const Scope& scope, std::unique_ptr<Neck> neck, int labels, const ToyOptions& options)
      : neck_(std::move(neck)),
        logits_((scope / "logits").by_class({}), neck_->channels(), labels, Init::normal(0.01)),
        box_(scope / "box", neck_->channels(), 4, Init::normal(0.01)),
        box_weight_(options.box_weight) {}

  /// It learns each image's first object, or the background if there is none.
  Losses losses(const Batch& batch, Collective& ranks) const override {
    const auto [logits, boxes] = forward(batch);
    const Tensor labels = batch.objects.labels.slice(1, 0, 1);
    const Tensor errors = (boxes - batch.objects.boxes.corners.slice(1, 0, 1)).abs().sum(2) /
                          batch.sizes.sum(1, /*keepdim=*/true);
    const Tensor images = normalizer(at::ones_like(labels), ranks);
    return {
        {.name = "loss_toy_class",
         .value = -logits.log_softmax(1).gather(1, labels).sum() / images},
        {.name = "loss_toy_box", .value = box_weight_ * (errors * (labels > 0)).sum() / images}};
  }

  ModelOutput predict(const Batch& batch,
                      std::span<const AugmentedBatch> /*augmented*/) const override {
    const at::NoGradGuard no_gradient;
    const auto [logits, boxes] = forward(batch);
    const auto [scores, classes] = logits.softmax(1).slice(1, 1).max(1, /*keepdim=*/true);
    return Detections{.boxes = {.corners = boxes, .counts = at::ones_like(classes.squeeze(1))},
                      .scores = scores,
                      .labels = classes + 1};
  }

  int size_divisibility() const override { return neck_->size_divisibility(); }

 private:
  /// Logits [N, labels] and boxes [N, 1, 4].
  std::pair<Tensor, Tensor> forward(const Batch& batch) const {
    const Tensor features = (*neck_)(batch.images).back().mean({2, 3});
    const Tensor margins = box_(features).sigmoid() / 2;  // as fractions of the sides
    const Tensor corners = at::cat({margins.slice(1, 0, 2), 1 - margins.slice(1, 2)}, 1);
    return {logits_(features), (corners * batch.sizes.repeat({1, 2})).unsqueeze(1)};
  }

  std::unique_ptr<Neck> neck_;
  Linear logits_;
  Linear box_;
  double box_weight_;
};

class ToyFamily final : public Family {
 public:
  void declare_keys(const config::Section& root, Config& config) const override {
    auto& options = config.options<ToyOptions>();
    const config::Section toy = root / "MODEL" / "TOY";
    (root / "MODEL").at("META_ARCHITECTURE").choices.emplace_back("Toy");
    toy.add("NUM_CLASSES", &options.classes, "None", "Classes with the background")
        .at_least(2)
        .travels(config::Travel::kNever);
    toy.add("BOX_WEIGHT", &options.box_weight, "1.0", "Multiplies the box loss").at_least(0);
  }

  bool is_chosen(const Config& config) const override { return config.model.architecture == "Toy"; }
  void check(const Config& config) const override { refuse_masks_and_keypoints(config, "a toy"); }

  std::string model_name(const Config& /*config*/) const override { return "Toy"; }
  std::string_view task(const Config& /*config*/) const override { return "detection"; }
  ClassKey class_key() const override { return {.name = "MODEL.TOY.NUM_CLASSES"}; }

  std::unique_ptr<Model> build(const Scope& root, const Config& config, int labels) const override {
    return std::make_unique<ToyModel>(root / "toy",
                                      build_neck(root, config, Fpn::Levels::kP2ToP6, {}), labels,
                                      config.options<ToyOptions>());
  }
};

inline const Family& toy_family() {
  static const ToyFamily family;
  return family;
}

}  // namespace goshawk
