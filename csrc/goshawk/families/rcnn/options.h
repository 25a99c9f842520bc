#pragma once

#include "goshawk/modeling/anchor_generator.h"
#include "goshawk/modeling/assigner.h"
#include "goshawk/modeling/detection_filter.h"
#include "goshawk/modeling/losses/box_regression.h"

// keys.cpp gives each field its key. Each `conventions` is a copy of MODEL.CONVENTIONS.

namespace goshawk {

/// The name of the RoI extractor that is a ResNet's last stage.
constexpr const char* kRes5Extractor = "ResNet50Conv5ROIFeatureExtractor";

struct ProposalLimits {
  int before_nms{};
  int after_nms{};
  int over_levels{};
  bool over_batch{};
};

struct ProposalOptions {
  ProposalLimits train;
  ProposalLimits test;
  double nms_threshold{};
  double min_size{};
  std::vector<double> coder_weights = {1, 1, 1, 1};
  Conventions conventions{};
};

struct RpnOptions {
  std::string head;
  int convs{};
  BoxLossOptions box_loss;
  AnchorOptions anchors;
  double straddle{};
  MatcherOptions matcher;
  SamplerOptions sampler;
  ProposalOptions proposals;
};

struct PoolerOptions {
  int resolution{};
  int sampling_ratio{};
  std::vector<double> scales;
  std::string type;
  Conventions conventions{};  // those whose ROIAlign is of that type
};

struct BoxHeadOptions {
  std::string extractor;
  std::string predictor;
  std::optional<int> classes;
  bool class_agnostic{};
  std::vector<double> coder_weights;
  BoxLossOptions box_loss;
  MatcherOptions matcher;
  SamplerOptions sampler;
  PoolerOptions pooler;
  DetectionFilterOptions filter;
  int jittered_boxes{};
  bool iou_targets{};
  int fc_width{};
  int conv_width{};
  int convs{};
  int dilation{};
  bool group_norm{};
  bool frozen_norm{};
  bool trains_norm{};  // no key: it has batch norm, and MODEL.TRAIN_BN is set
  Conventions conventions{};
};

struct MaskHeadOptions {
  std::string extractor;
  std::string predictor;
  PoolerOptions pooler;
  std::vector<int> conv_widths;
  int resolution{};
  int dilation{};
  bool group_norm{};
  bool frozen_norm{};
  bool trains_norm{};  // no key: it has batch norm, and MODEL.TRAIN_BN is set
  bool shares_box_extractor{};
  Conventions conventions{};
};

struct KeypointHeadOptions {
  std::string extractor;
  std::string predictor;
  std::optional<int> keypoints;
  PoolerOptions pooler;
  std::vector<int> conv_widths;
  int resolution{};
  bool shares_box_extractor{};
  Conventions conventions{};
};

struct RcnnOptions {
  bool rpn_only{};
  RpnOptions rpn;
  BoxHeadOptions box_head;
  MaskHeadOptions mask_head;
  KeypointHeadOptions keypoint_head;
};

}  // namespace goshawk
