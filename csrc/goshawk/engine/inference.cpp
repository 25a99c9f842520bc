#include "goshawk/engine/inference.h"

#include <algorithm>

#include "goshawk/base/prefetcher.h"
#include "goshawk/base/progress.h"
#include "goshawk/base/stop_request.h"
#include "goshawk/data/test_batches.h"
#include "goshawk/engine/gradients.h"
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

class MeanLosses {
 public:
  void add(const Model& model, const Batch& batch) {
    const at::NoGradGuard no_gradient;
    SingleRank alone;
    last_ = model.losses(batch, alone);
    const Tensor weighted = values_of(last_) * batch.images.size(0);
    sum_ = images_ == 0 ? weighted : sum_ + weighted;
    images_ += batch.images.size(0);
  }

  std::vector<NamedValue> result() const {
    return images_ == 0 ? std::vector<NamedValue>() : named(last_, (sum_ / images_).cpu());
  }

 private:
  Losses last_;
  Tensor sum_;
  int64_t images_ = 0;
};

}  // namespace

Inference detect_all(const Detector& detector, const Dataset& dataset,
                     const InferenceOptions& options) {
  // A CPU gains nothing from a batch, and its matrix products round differently for one.
  const int batch_limit = detector.device.is_cpu() ? 1 : options.batch_limit;
  TestBatches batches(dataset, options.input, batch_limit, detector.size_divisibility,
                      options.max_unreadable);
  if (options.losses) batches.add_objects(detector.labels.labels_for(dataset), options.masks);
  ResultMaker maker{.dataset = dataset, .categories = detector.labels.categories_in(dataset)};
  maker.categories.resize(detector.outputs);
  Prefetcher<TestBatch> loader(std::cref(batches), 0, batches.size(), options.workers);
  Progress progress(dataset.name, "images");

  Inference inference;
  MeanLosses losses;
  while (auto loaded = loader.next()) {
    stop_if_requested();
    if (loaded->images.empty()) continue;
    const Batch batch = std::move(loaded->batch).to(detector.device);
    const Detections found = detector.model->detect(batch).to(at::kCPU);
    if (options.losses) losses.add(*detector.model, batch);
    for (int64_t row = 0; const int image : loaded->images) {
      maker.add(found, row++, image, batches.input_size(image), inference.results);
      inference.images.push_back(image);
    }
    progress.update(static_cast<double>(inference.images.size()),
                    static_cast<double>(dataset.images.size()));
  }
  inference.losses = losses.result();
  std::ranges::sort(inference.images);
  std::ranges::stable_sort(inference.results, {}, [](const Result& result) {
    return std::pair(result.image, -result.score);
  });
  return inference;
}

}  // namespace goshawk
