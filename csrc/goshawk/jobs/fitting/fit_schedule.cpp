#include "goshawk/jobs/fitting/fit_schedule.h"

#include "goshawk/base/log.h"
#include "goshawk/config/batch_scaling.h"

namespace goshawk {
namespace {

/// The pixels of a training image, with the usual proportions of a photo.
double training_pixels(const InputOptions& input) {
  if (!input.largest_crop.empty())
    return static_cast<double>(input.largest_crop[0]) * input.largest_crop[1];
  const double side = std::ranges::max(input.train_short_sides);
  return side * std::min<double>(input.tile_side > 0 || input.is_square() ? side : side * 4 / 3,
                                 input.train_long_side);
}

/// In `bytes` of a GPU. A cautious guess for a ResNet-50; a batch that still does not fit runs in
/// micro-batches.
double images_that_fit(const InputOptions& input, size_t bytes) {
  constexpr double kBytesOfImage = 0.7e9;
  constexpr double kBytesOfPixel = 2500;
  return static_cast<double>(bytes) / (kBytesOfImage + kBytesOfPixel * training_pixels(input));
}

/// How many training images it takes to cover one of the data's, along a side.
double crops_along_side(const Fitting& fitting) {
  const InputOptions& input = fitting.config.input;
  if (input.largest_crop.empty() && input.tile_side == 0) return 1;
  double pixels = 0;
  for (const Image* image : fitting.images)
    pixels += std::pow(test_scale(*image, input), 2) * image->width * image->height;
  return std::sqrt(
      std::max(pixels / static_cast<double>(fitting.images.size()) / training_pixels(input), 1.0));
}

}  // namespace

void fit_batch(Fitting& fitting, size_t bytes, int ranks) {
  constexpr int kMost = 16;
  constexpr int kLeastBatchesInEpoch = 8;
  const SolverOptions& solver = fitting.config.solver;
  if (!fitting.is_open({"SOLVER.IMS_PER_BATCH", "SOLVER.BASE_LR", "SOLVER.MAX_ITER"}) ||
      solver.epochs.total == 0)
    return;

  const double most =
      std::min({images_that_fit(fitting.config.input, bytes) * ranks, static_cast<double>(kMost),
                static_cast<double>(fitting.images.size()) / kLeastBatchesInEpoch});
  int batch = solver.batch_size;
  while (2 * batch <= most) batch *= 2;
  batch = (batch + ranks - 1) / ranks * ranks;
  if (batch == solver.batch_size) return;
  const double lr = solver.scale_with_batch
                        ? config::scaled_learning_rate(solver, solver.batch_size, batch)
                        : solver.schedule.base_lr;
  fitting.choose({{"SOLVER.IMS_PER_BATCH", fmt::to_string(batch)},
                  {"SOLVER.BASE_LR", fmt::format("{:.3g}", lr)}},
                 bytes == 0
                     ? fmt::format("There are {} ranks", ranks)
                     : fmt::format("There are {} images, and {} × {:.0f} GB of GPU memory",
                                   fitting.images.size(), ranks, static_cast<double>(bytes) / 1e9));
}

void fit_batch_norm(Fitting& fitting, size_t bytes, int ranks) {
  constexpr int kLeastImages = 4;
  const SolverOptions& solver = fitting.config.solver;
  int images = solver.batch_size / solver.micro_batches;
  if (fitting.config.fits_to_data && bytes > 0)
    images = std::min(
        images,
        ranks * std::max(static_cast<int>(images_that_fit(fitting.config.input, bytes)), 1));
  if (images < kLeastImages)
    fitting.choose({{"MODEL.TRAIN_BN", "False"}},
                   fmt::format("Batch norm would see only {} images at once", images));
}

void fit_mosaics(Fitting& fitting) {
  constexpr double kAffordable = 3e6;  // pixels
  std::vector<double> pixels;
  pixels.reserve(fitting.images.size());
  for (const Image* image : fitting.images)
    pixels.push_back(static_cast<double>(image->width) * image->height);
  std::ranges::sort(pixels);
  const double usual = quantile(pixels, 0.5);
  if (kAffordable / usual >= fitting.config.input.mosaic_probability) return;
  fitting.choose(
      {{"INPUT.MOSAIC_PROB", fmt::format("{:.2g}", kAffordable / usual)}},
      fmt::format("A mosaic decodes four images, and these have {:.1f} megapixels", usual / 1e6));
}

void fit_schedule(Fitting& fitting) {
  constexpr int64_t kCheckpoints = 4;
  const SolverOptions& solver = fitting.config.solver;
  if (solver.epochs.total == 0) return;
  const bool is_open = fitting.is_open({"SOLVER.MAX_ITER"});
  const double epochs = solver.epochs.total * (is_open ? crops_along_side(fitting) : 1);
  const auto by_epochs =
      static_cast<int64_t>(epochs * static_cast<double>(fitting.images.size()) / solver.batch_size);
  if (!is_open) {
    if (by_epochs < solver.least_iterations)
      log::warn(
          "SOLVER.EPOCHS {} is only {} iterations. Without it, this recipe would train for at least {}.",
          epochs, by_epochs, solver.least_iterations);
    return;
  }
  const int64_t period =
      (std::max<int64_t>({by_epochs, solver.least_iterations, 1}) + kCheckpoints - 1) /
      kCheckpoints;
  const std::string reason =
      fmt::format("{:.0f} epochs of {} images are {} iterations{}", epochs, fitting.images.size(),
                  by_epochs, by_epochs < solver.least_iterations ? ", which is too few" : "");
  fitting.choose({{"SOLVER.MAX_ITER", fmt::to_string(kCheckpoints * period)},
                  {"SOLVER.CHECKPOINT_PERIOD", fmt::to_string(period)}},
                 reason);
  fitting.config.solver.epochs.total = 0;
  if (fitting.is_open({"SOLVER.CHECKPOINT_PERIOD"}))
    fitting.config.solver.epochs.checkpoint_period = 0;
}

}  // namespace goshawk
