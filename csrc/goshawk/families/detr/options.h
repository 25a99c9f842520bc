#pragma once

#include <optional>
#include <string>

namespace goshawk {

struct SetLossOptions {
  // In the cost of a match.
  double class_cost{};
  double box_cost{};
  double giou_cost{};
  // In the loss.
  double box_weight{};
  double giou_weight{};
  bool auxiliary = true;
  /// With this, the class loss is a softmax whose first logit is the background's. Without, each
  /// class has a sigmoid whose target depends on the IoU.
  std::optional<double> background_weight;
  // In both.
  double mask_weight{};
  double dice_weight{};
};

/// What DETR and RF-DETR both have.
struct QueryOptions {
  std::optional<int> classes;
  int queries{};
  int width{};
  int decoder_layers{};
  int decoder_heads{};
  int decoder_hidden{};
  double score_threshold{};
  SetLossOptions loss;
};

struct DetrOptions : QueryOptions {
  int encoder_layers{};
  int encoder_heads{};
  int encoder_hidden{};
  std::string activation;
  double dropout{};
  double activation_dropout{};
  double background_weight{};
  bool norm_between_layers{};
  bool pooled_classifier{};
};

struct RfDetrOptions : QueryOptions {
  int groups{};
  int cross_heads{};
  int points{};
  int mask_stride{};
};

}  // namespace goshawk
