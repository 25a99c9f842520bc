#include "goshawk/config/consistency.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"

namespace goshawk::config {
namespace {

void check_scale_jitter(const Config& config) {
  const std::vector<double>& range = config.input.scale_jitter;
  if (range.empty() || (range.size() == 2 && range[0] <= range[1])) return;
  throw InputError("{} is ({}).\nGive the least factor and then the greatest, as (0.1, 2.0).",
                   config.cite("INPUT.SCALE_JITTER"), fmt::join(range, ", "));
}

void check_crops(const Config& config) {
  const std::vector<int>& sides = config.input.largest_crop;
  if (!sides.empty() && (sides.size() != 2 || sides[0] > sides[1])) {
    throw InputError("{} is ({}).\nGive the short side and then the long one, as (384, 512).",
                     config.cite("INPUT.MAX_CROP_TRAIN"), fmt::join(sides, ", "));
  }
  if (const int side = config.input.tile_side; side > 0 && side < 32)
    throw InputError("{} is {}.\nGive 32 pixels or more, or 0 for no tiles.",
                     config.cite("INPUT.TILE_SIZE"), side);
}

/// Each of these would give the images of a batch different sizes. A recipe's jitter is left out
/// instead, as a recipe may serve any model.
void check_square(const Config& config) {
  const InputOptions& input = config.input;
  if (!input.is_square()) return;
  for (const auto& [key, is_set] :
       {std::pair("INPUT.SCALE_JITTER",
                  !input.scale_jitter.empty() && config.user_keys.contains("INPUT.SCALE_JITTER")),
        {"INPUT.MAX_CROP_TRAIN", !input.largest_crop.empty()},
        {"INPUT.PAD_TO_SHAPES", !input.padded_shapes_are_auto && !input.padded_shapes.empty()}}) {
    if (!is_set) continue;
    throw InputError(
        "{} is set, but with INPUT.RESIZE square the images of a batch have one size.\nSet it to (). For several sizes, list them in INPUT.MIN_SIZE_TRAIN.",
        config.cite(key));
  }
}

void check_schedule(const Config& config) {
  const auto check = [&](const char* key, const std::vector<double>& points, bool in_iterations) {
    const auto is_fraction = [](double point) { return point > 0 && point < 1; };
    const auto is_whole = [](double point) { return point == std::floor(point); };
    const bool alike = !in_iterations || std::ranges::all_of(points, is_fraction) ||
                       std::ranges::all_of(points, is_whole);
    if (alike && std::ranges::is_sorted(points)) return;
    throw InputError(
        "{} is ({}).\n{}", config.cite(key), fmt::join(points, ", "),
        alike ? "Put the steps in ascending order."
              : "Give either whole numbers of iterations, or fractions of the run below 1.");
  };
  check("SOLVER.STEPS", config.solver.schedule.steps, true);
  check("SOLVER.WARMUP_ITERS", {config.solver.schedule.warmup_iters}, true);
  check("SOLVER.STEP_EPOCHS", config.solver.epochs.steps, false);
}

void check_lr_factors(const Config& config) {
  for (const auto& [start, text] : config.solver.optimizer.lr_factors) {
    if (const double factor = parse_real(text).value_or(-1); factor >= 0 && std::isfinite(factor))
      continue;
    throw InputError("{} gives {} the factor {}.\nGive a number from 0.",
                     config.cite("SOLVER.LR_FACTORS"), excerpt(start), excerpt(text));
  }
}

void check_shapes(const Config& config) {
  const auto fits_fpn = [](double side) { return std::fmod(side, 32) == 0; };
  for (const std::vector<double>& shape : config.input.padded_shapes) {
    if (shape.size() == 2 && std::ranges::all_of(shape, fits_fpn)) continue;
    throw InputError(
        "{} has ({}).\nGive pairs of a height and a width, each a multiple of 32, as ((800, 1344), (1344, 800), (1344, 1344)).",
        config.cite("INPUT.PAD_TO_SHAPES"), fmt::join(shape, ", "));
  }
  if (!config.model.cuda_graphs || config.input.padded_shapes_are_auto) return;
  if (config.input.padded_shapes.empty()) {
    throw InputError(
        "{} is True, but a graph needs a fixed shape.\nSet INPUT.PAD_TO_SHAPES to auto, or to shapes such as ((800, 1344), (1344, 800), (1344, 1344)).",
        config.cite("MODEL.CUDA_GRAPHS"));
  }
}

void check_test_augmentation(const Config& config) {
  const TestAugmentationOptions& options = config.input.test_augmentation;
  for (const std::vector<double>& sides : options.sizes) {
    if (sides.size() == 2) continue;
    throw InputError(
        "{} has ({}).\nGive pairs of a short side and a limit of the long one, as ((480, 800), (800, 1333)).",
        config.cite("TEST.MULTI_SCLAES"), fmt::join(sides, ", "));
  }
  if (options.enabled && options.multi_scale) {
    throw InputError("{} is True, and so is TEST.BBOX_AUG.ENABLED.\nSet one of them to False.",
                     config.cite("TEST.MULTI_SCALE"));
  }
}

}  // namespace

void check_pixel_range(const Config& config) {
  const std::vector<double>& range = config.input.pixel_range;
  if (range.empty() || (range.size() == 2 && range[0] < range[1])) return;
  throw InputError("{} is ({}).\nGive the value of black and then that of white, as (0, 4095).",
                   config.cite("INPUT.PIXEL_RANGE"), fmt::join(range, ", "));
}

void check_consistency(const Config& config) {
  check_scale_jitter(config);
  check_crops(config);
  check_square(config);
  check_schedule(config);
  check_lr_factors(config);
  check_shapes(config);
  check_test_augmentation(config);
  check_pixel_range(config);
}

}  // namespace goshawk::config
