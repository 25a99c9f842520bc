#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <algorithm>
#include "goshawk/base/conventions.h"

// One plain struct per component. The files in keys/ give each field its key, default, range and
// meaning. Each `conventions` is a copy of MODEL.CONVENTIONS.

namespace goshawk {

/// In its keys, "*" stands for all other names.
using NameMap = std::map<std::string, std::string>;

struct GroupNormOptions {
  int channels_per_group{};
  int groups{};
  double epsilon{};
};

struct FpnOptions {
  int channels{};
  bool group_norm{};
  bool frozen_norm{};
  bool relu{};
  std::string fuse_type;
};

/// What all families share. Each family and backbone has a struct of its own in `Config::options`.
struct ModelOptions {
  std::string architecture;
  std::string backbone;   // with its neck, as "R-50-FPN"
  std::string framework;  // the name of `conventions`
  Conventions conventions{};
  int frozen_stages{};  // of the backbone, from its stem on
  double frozen_norm_epsilon{};
  bool trains_batch_norm{};
  double anchor_offset{};  // in strides
  std::string dtype;
  bool dtype_is_auto{};
  bool cuda_graphs{};
  bool cuda_graphs_are_auto{};
  bool masks{};
  bool keypoints{};
  GroupNormOptions group_norm;
  FpnOptions fpn;

  /// Whether the weights are yet to say what the model is.
  bool awaits_weights() const { return backbone == "auto"; }
  bool has_fpn() const { return backbone.find("-FPN") != std::string::npos; }
};

struct PixelOptions {
  std::vector<double> mean;
  std::vector<double> deviation;
  bool bgr255{};
  bool left_to_device{};  // no key: the loader leaves the pixels at 8 bits
};

/// How far each may move from the image's own.
struct ColourJitterOptions {
  double brightness{};
  double contrast{};
  double saturation{};
  double hue{};
};

/// Test-time augmentation: more sizes and flips of an image, whose candidates are filtered
/// together.
struct TestAugmentationOptions {
  bool enabled{};  // maskrcnn-benchmark's kind, with the next four
  bool mirrors{};
  std::vector<int> short_sides;
  int long_side{};
  bool mirrors_each_size{};
  bool multi_scale{};                      // FreeAnchor's kind
  std::vector<std::vector<double>> sizes;  // each a short side and a limit of the long one

  bool on() const { return enabled || multi_scale; }
};

struct InputOptions {
  std::vector<int> train_short_sides;
  int train_long_side{};
  int test_short_side{};
  int test_long_side{};
  std::string resize_rule;
  double square_crop_probability{};
  double flip_probability{};
  double vertical_flip_probability{};
  double least_crop{};
  double mosaic_probability{};
  std::vector<int> largest_crop;     // empty, or a short and a long side
  int tile_side{};                   // in the image's own pixels; 0 is no tiles
  std::vector<int> crop_size;        // a height and a width
  std::vector<double> scale_jitter;  // empty, or the least and the greatest factor
  ColourJitterOptions colour;
  TestAugmentationOptions test_augmentation;
  std::vector<std::vector<double>> padded_shapes;  // each a height and a width
  bool padded_shapes_are_auto{};
  std::vector<double> pixel_range;
  PixelOptions pixels;
  Conventions conventions{};

  bool is_square() const { return resize_rule == "square"; }
};

struct DatasetOptions {
  std::vector<std::string> train;
  std::vector<std::string> test;
  double held_out_fraction{};
  std::vector<std::string> classes;
  NameMap class_map;
  std::string crowds;
  std::string bad_boxes;
  bool check_box_convention{};
  bool drop_empty_images{};
  NameMap exif;
  int max_unreadable{};
  NameMap flip_pairs;
  std::vector<double> keypoint_sigmas;
  std::string pixel_classes;
  std::vector<int> ignored_values;

  /// Whether validation takes its images from the entries of `train`.
  bool splits_training() const { return test.empty() && held_out_fraction > 0; }
  const std::vector<std::string>& validation() const { return splits_training() ? train : test; }
};

struct LoaderOptions {
  int workers{};
  int size_divisibility{};
  bool group_by_aspect_ratio{};
  double repeat_threshold{};
};

struct OptimizerOptions {
  std::string name;
  double momentum{};
  std::vector<double> adam_betas;
  double adam_epsilon{};
  double weight_decay{};
  double bias_weight_decay{};
  double bias_lr_factor{};
  bool decays_norms = true;
  NameMap lr_factors;
  double layer_decay = 1;
  double max_gradient_norm{};
};

struct ScheduleOptions {
  double base_lr{};
  int max_iter{};
  std::string decay;
  std::vector<double> steps;  // each in iterations, or below 1 as a fraction of `max_iter`
  double gamma{};
  double power{};
  double final_factor{};
  double warmup_iters{};  // likewise
  double warmup_factor{};
  std::string warmup_method;

  /// A step or the warm-up in iterations.
  int64_t in_iterations(double point) const {
    return std::llround(point < 1 ? point * max_iter : point);
  }
};

/// These replace their counterparts in iterations once the number of images is known.
struct EpochOptions {
  double total{};
  std::vector<double> steps;
  double warmup{};
  double checkpoint_period{};
};

struct GuardOptions {
  double loss_factor{};
  int max_rollbacks{};
  double lr_divisor{};
};

struct SolverOptions {
  int batch_size{};
  int micro_batches{};
  bool scale_with_batch{};
  int least_iterations{};
  int checkpoint_period{};
  int checkpoints_kept{};
  int test_period{};
  int patience{};
  double average_decay{};
  OptimizerOptions optimizer;
  ScheduleOptions schedule;
  EpochOptions epochs;
  GuardOptions guard;
};

struct ExpectedResult {
  std::string task;
  std::string metric;
  double mean{};
  double deviation{};
};

struct TestOptions {
  int batch_of_rank(int ranks) const {
    return batch_size_is_auto ? 8 : std::max(batch_size / ranks, 1);
  }

  int batch_size{};
  bool batch_size_is_auto{};
  int pictures{};
  bool loss{};
  std::vector<ExpectedResult> expected;
  double deviations_tolerated{};
};

}  // namespace goshawk
