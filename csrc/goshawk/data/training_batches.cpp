#include "goshawk/data/training_batches.h"

#include <algorithm>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/data/collate.h"
#include "goshawk/data/resize.h"

namespace goshawk {
namespace {

/// Logs what training makes of the data set, and returns the number of objects that it uses.
int64_t count_trainable(const Dataset& dataset) {
  int64_t used = 0;
  int64_t crowds = 0;
  int64_t degenerate = 0;
  int64_t background = 0;
  std::string example;
  for (const Image& image : dataset.images) {
    const int64_t before = used;
    for (const Object& object : image.objects) {
      if (is_trainable(object, image)) {
        ++used;
      } else if (object.crowd) {
        ++crowds;
      } else if (degenerate++ == 0) {
        example = fmt::format("annotation {} in {}", object.id.json(), image.file);
      }
    }
    if (used == before) ++background;
  }
  log::info(
      "Training set {}: {} images ({} of background alone), {} objects, {} crowd regions left out",
      dataset.name, dataset.images.size(), background, used, crowds);
  if (degenerate > 0) {
    log::warn(
        "{}: {} boxes are left out, as their part inside the image is a pixel wide or less. The first is {}.",
        dataset.file.string(), degenerate, example);
  }
  return used;
}

}  // namespace

TrainingBatches::TrainingBatches(std::span<const Dataset> datasets, const LabelMap& labels,
                                 InputOptions input, const TrainingBatchOptions& options)
    : input_(std::move(input)),
      options_(options),
      sources_(list_sources(datasets)),
      order_(groups(), options.batch_size, Random(options.seed).fork("order")) {
  int64_t objects = 0;
  for (const Dataset& dataset : datasets) {
    labels_.push_back(labels.labels_for(dataset));
    objects += count_trainable(dataset);
  }
  if (objects == 0) {
    throw InputError(
        "{} has no object to train on.\nBoxes are [x, y, width, height] in pixels, and those with \"iscrowd\": 1 are left out.",
        datasets.front().file.string());
  }
}

std::vector<TrainingBatches::Source> TrainingBatches::list_sources(
    std::span<const Dataset> datasets) {
  std::vector<Source> sources;
  for (size_t i = 0; i < datasets.size(); ++i) {
    for (const Image& image : datasets[i].images)
      sources.push_back({.image = &image, .dataset = i});
  }
  return sources;
}

std::vector<uint8_t> TrainingBatches::groups() const {
  std::vector<uint8_t> groups(sources_.size());
  if (!options_.group_by_aspect_ratio) return groups;
  std::ranges::transform(sources_, groups.begin(), [](const Source& source) {
    return source.image->height >= source.image->width;
  });
  return groups;
}

Batch TrainingBatches::operator()(int64_t index) const {
  std::vector<Example> examples;
  cv::Size canvas;
  for (int i = 0; i < options_.batch_size; ++i) {
    const int64_t position = index * options_.batch_size + i;
    const auto [image, dataset] = sources_[order_[position]];
    const Random random = Random(options_.seed).fork("example").fork(position);
    const int short_side =
        input_.train_short_sides[random.fork("size").below(input_.train_short_sides.size())];
    const View view{
        .size = resized_size({image->width, image->height}, short_side, input_.train_long_side),
        .mirrored = random.fork("mirror").chance(input_.flip_probability)};
    canvas = {std::max(canvas.width, view.size.width), std::max(canvas.height, view.size.height)};
    examples.push_back(
        {.pixels = pixels_in_view(*image, view),
         .instances = instances_in_view(*image, view, labels_[dataset], options_.masks),
         .seed = random.fork("sampling").bits()});
  }
  return collate(std::move(examples), padded_size(canvas, options_.size_divisibility),
                 input_.pixels);
}

std::vector<std::string> TrainingBatches::files(int64_t index) const {
  std::vector<std::string> files(options_.batch_size);
  for (int64_t position = index * options_.batch_size; std::string& file : files) {
    file = sources_[order_[position++]].image->file;
  }
  return files;
}

}  // namespace goshawk
