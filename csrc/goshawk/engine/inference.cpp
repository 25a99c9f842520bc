#include "goshawk/engine/inference.h"

#include <c10/util/ScopeExit.h>

#include <algorithm>

#include "goshawk/base/activity.h"
#include "goshawk/base/prefetcher.h"
#include "goshawk/base/progress.h"
#include "goshawk/base/stop_request.h"
#include "goshawk/data/test_batches.h"
#include "goshawk/engine/gathering.h"
#include "goshawk/engine/gradients.h"
#include "goshawk/ops/filter_cache.h"
#include "goshawk/ops/paste_mask.h"

namespace goshawk {
namespace {

/// Takes one image's detections, on the CPU, back from the network's input to the original image.
struct ResultMaker {
  const Dataset& dataset;
  std::vector<std::optional<int>> categories;  // by output

  void add(const Detections& found, int64_t row, int image, cv::Size input,
           std::vector<Result>& results) const {
    const Image& record = dataset.images[image];
    const auto scale_x = static_cast<float>(static_cast<double>(record.width) / input.width);
    const auto scale_y = static_cast<float>(static_cast<double>(record.height) / input.height);
    const auto corners = found.boxes.corners.accessor<float, 3>()[row];
    for (int64_t i = 0; i < found.boxes.counts.accessor<int64_t, 1>()[row]; ++i) {
      const auto category = categories[found.labels.accessor<int64_t, 2>()[row][i]];
      if (!category) continue;
      const ops::Box box{.x1 = corners[i][0] * scale_x,
                         .y1 = corners[i][1] * scale_y,
                         .x2 = corners[i][2] * scale_x,
                         .y2 = corners[i][3] * scale_y};
      Result result{.image = image,
                    .category = *category,
                    .score = found.scores.accessor<float, 2>()[row][i],
                    .box = Rect{.x = box.x1,
                                .y = box.y1,
                                .width = box.x2 - box.x1 + ops::kPixel,
                                .height = box.y2 - box.y1 + ops::kPixel}};
      if (found.masks.defined()) {
        const Tensor mask = found.masks[row][i].contiguous();
        result.mask = ops::paste_mask(mask.const_data_ptr<float>(), static_cast<int>(mask.size(0)),
                                      box, record.height, record.width);
      }
      results.push_back(std::move(result));
    }
  }
};

/// Of one image, since a batch would share its divisors, and its size would change the result.
std::vector<NamedValue> losses_of(const Model& model, const Batch& image) {
  const at::NoGradGuard no_gradient;
  SingleRank alone;
  const Losses losses = model.losses(image, alone);
  return named(losses, values_of(losses).cpu());
}

/// This rank's share, or as much of it as is done when a signal comes.
Inference detect_share(const Detector& detector, const Dataset& dataset,
                       const InferenceOptions& options, const Ranks& ranks) {
  const Doing doing("validating on " + dataset.name, Pace::kSteady);
  const bool was_timing = at::globalContext().benchmarkCuDNN();
  const auto restore =
      c10::make_scope_exit([&] { at::globalContext().setBenchmarkCuDNN(was_timing); });
  at::globalContext().setBenchmarkCuDNN(false);  // the shapes here are many
  // A CPU gains nothing from a batch, and its matrix products round differently for one.
  const int batch_limit =
      detector.device.is_cpu() ? 1 : std::max(options.batch_limit / ranks.size(), 1);
  TestBatches batches(dataset, options.input, batch_limit, detector.size_divisibility,
                      options.max_unreadable);
  if (options.losses) batches.add_objects(detector.labels.labels_for(dataset), options.masks);
  ResultMaker maker{.dataset = dataset, .categories = detector.labels.categories_in(dataset)};
  maker.categories.resize(detector.outputs);
  const int64_t turns = (batches.size() - ranks.rank() + ranks.size() - 1) / ranks.size();
  Prefetcher<TestBatch> loader(
      [&](int64_t turn) {
        TestBatch loaded = batches(turn * ranks.size() + ranks.rank());
        loaded.batch = detector.uploader.send(std::move(loaded.batch));
        return loaded;
      },
      0, turns, options.workers);
  Progress progress(dataset.name, "images");

  const ops::FilterCache filters;
  Inference inference;
  while (auto loaded = loader.next()) {
    if (stop_signal() != 0) break;
    if (loaded->images.empty()) continue;
    const Batch batch = detector.uploader.receive(std::move(loaded->batch));
    const Detections found = detector.model->detect(batch).to(at::kCPU);

    for (int64_t row = 0; const int image : loaded->images) {
      if (options.losses)
        inference.add_losses(losses_of(*detector.model, batch.slice(row, row + 1)));
      maker.add(found, row++, image, batches.input_size(image), inference.results);
      inference.images.push_back(image);
    }
    progress.update(static_cast<double>(
                        std::min(inference.images.size() * ranks.size(), dataset.images.size())),
                    static_cast<double>(dataset.images.size()));
  }
  return inference;
}

}  // namespace

void Inference::add_losses(const std::vector<NamedValue>& more) {
  losses.resize(std::max(losses.size(), more.size()));
  for (size_t i = 0; i < more.size(); ++i)
    losses[i] = {.name = more[i].name, .value = losses[i].value + more[i].value};
}

Inference detect_all(const Detector& detector, const Dataset& dataset,
                     const InferenceOptions& options, const Ranks& ranks) {
  Inference inference = detect_share(detector, dataset, options, ranks);
  const Doing doing("gathering the detections on " + dataset.name, Pace::kLong);
  if (ranks.most(stop_signal()) != 0) stop_as_requested();
  gather_on_leader(inference, ranks);
  // Each rank has counted only those of its own share.
  const int64_t failures =
      std::ranges::count(dataset.images, false, &Image::unreadable) - std::ssize(inference.images);
  if (ranks.leads() && failures > options.max_unreadable) {
    throw InputError(
        "{}: {} images failed to decode.\nReplace them, or raise DATASETS.MAX_UNREADABLE; check_dataset lists them all.",
        dataset.file.string(), failures);
  }
  std::ranges::sort(inference.images);
  std::ranges::stable_sort(inference.results, {}, [](const Result& result) {
    return std::pair(result.image, -result.score);
  });
  return inference;
}

}  // namespace goshawk
