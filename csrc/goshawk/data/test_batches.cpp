#include "goshawk/data/test_batches.h"

#include <map>

#include "goshawk/data/collate.h"
#include "goshawk/data/decode.h"

namespace goshawk {

TestBatches::TestBatches(const Dataset& dataset, InputOptions input, int batch_limit,
                         int size_divisibility, int max_unreadable)
    : dataset_(&dataset),
      input_(std::move(input)),
      size_divisibility_(size_divisibility),
      unreadable_(max_unreadable) {
  std::map<std::pair<int, int>, size_t> open_batch;  // by padded size
  for (int image = 0; image < std::ssize(dataset.images); ++image) {
    if (dataset.images[image].unreadable) continue;
    const cv::Size canvas = padded_size(input_size(image), size_divisibility_);
    const auto [open, added] =
        open_batch.try_emplace({canvas.width, canvas.height}, batches_.size());
    if (added) batches_.emplace_back();
    std::vector<int>& batch = batches_[open->second];
    batch.push_back(image);
    if (std::ssize(batch) == batch_limit) open_batch.erase(open);
  }
}

cv::Size TestBatches::input_size(int image) const {
  const Image& record = dataset_->images[image];
  return test_view({record.width, record.height}, input_).size;
}

void TestBatches::add_objects(std::vector<int> label_of, bool with_masks) {
  label_of_ = std::move(label_of);
  with_masks_ = with_masks;
}

Example TestBatches::example_of(int image) const {
  const Image& record = dataset_->images[image];
  const View view = test_view({record.width, record.height}, input_);
  Example example{.pixels = test_pixels(decode_image(record, input_.deep_range), view),
                  .seed = static_cast<uint64_t>(image)};
  if (label_of_.empty()) return example;
  example.ignored = ignored_in_view(record, view);
  for (Instance& instance : instances_in_view(record, view, label_of_, with_masks_)) {
    if (instance.label == 0) {
      example.ignored.push_back(instance.corners);
    } else {
      example.instances.push_back(std::move(instance));
    }
  }
  return example;
}

TestBatch TestBatches::operator()(int64_t index) const {
  std::vector<Example> examples;
  std::vector<int> images;
  for (const int image : batches_[index]) {
    try {
      examples.push_back(example_of(image));
      images.push_back(image);
    } catch (const InputError& failure) {
      unreadable_.add(dataset_->images[image].file, failure);
    }
  }
  if (examples.empty()) return {};
  const cv::Size canvas = padded_size(examples.front().pixels.size(), size_divisibility_);
  return {.batch = collate(std::move(examples), canvas, input_.pixels),
          .images = std::move(images)};
}

}  // namespace goshawk
