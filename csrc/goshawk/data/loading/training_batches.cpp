#include "goshawk/data/loading/training_batches.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/data/loading/collate.h"
#include "goshawk/data/transforms/augmentation.h"
#include "goshawk/data/transforms/mosaic.h"

namespace goshawk {
namespace {

constexpr int kStandInTries = 100;
constexpr double kFrequent = 0.25;
constexpr int kPercentWithMosaics = 85;

/// Those that training learns from the image.
std::set<int> categories_in(const Image& image) {
  std::set<int> categories;
  for (const Object& object : image.objects) {
    if (is_trainable(object, image)) categories.insert(object.category);
  }
  for (const LabelValue& value : image.label_values) categories.insert(value.category);
  return categories;
}

bool has_trainable(const Image& image) {
  return !image.label_values.empty() ||
         std::ranges::any_of(image.objects,
                             [&](const Object& object) { return is_trainable(object, image); });
}

std::vector<std::vector<int>> labels_by_dataset(std::span<const Dataset> datasets,
                                                const ClassTable& labels) {
  std::vector<std::vector<int>> all;
  for (const Dataset& dataset : datasets) all.push_back(labels.labels_for(dataset));
  return all;
}

cv::Size shrunk_to_fit(cv::Size size, cv::Size room) {
  const double scale = std::min({1.0, static_cast<double>(room.width) / size.width,
                                 static_cast<double>(room.height) / size.height});
  return {std::max(static_cast<int>(size.width * scale), 1),
          std::max(static_cast<int>(size.height * scale), 1)};
}

}  // namespace

void require_trainable_object(std::span<const Dataset> datasets) {
  const auto teaches = [](const Image& image) { return !image.unreadable && has_trainable(image); };
  for (const Dataset& dataset : datasets) {
    if (std::ranges::any_of(dataset.images, teaches)) return;
  }
  const Dataset& dataset = datasets.front();
  const bool crowds = std::ranges::any_of(dataset.images, [](const Image& image) {
    return std::ranges::any_of(image.objects, &Object::crowd) ||
           std::ranges::any_of(image.ignored, &Object::crowd);
  });
  throw DataError(
      "{} has no {} to train on.{}\n{}", dataset.file.string(), label_noun(dataset),
      dataset.problems.summary(1),
      crowds
          ? "Those with \"iscrowd\": 1 are left out. If the exporter set that on ordinary objects, set DATASETS.CROWDS to object."
          : "Check that the export has labels, and that DATASETS.CLASSES and DATASETS.CLASS_MAP keep some.");
}

TrainingBatches::TrainingBatches(std::span<const Dataset> datasets, const ClassTable& labels,
                                 TrainingPipeline pipeline, const TrainingBatchOptions& options)
    : datasets_(datasets),
      pipeline_(std::move(pipeline)),
      options_(options),
      sources_(list_sources(datasets)),
      labels_(labels_by_dataset(datasets, labels)),
      order_(groups(), options.batch_size, Random(options.seed).fork("order"), repeats()),
      unreadable_(options.max_unreadable) {}

std::vector<TrainingBatches::Source> TrainingBatches::list_sources(
    std::span<const Dataset> datasets) const {
  require_trainable_object(datasets);
  std::vector<Source> sources;
  int64_t empty = 0;
  int64_t labelled = 0;
  for (size_t i = 0; i < datasets.size(); ++i) {
    for (const Image& image : datasets[i].images) {
      if (image.unreadable) continue;
      const bool has_objects = has_trainable(image);
      ++(has_objects ? labelled : empty);
      if (has_objects || !options_.drop_empty_images)
        sources.push_back({.image = &image, .dataset = i});
    }
  }
  const double idle = std::pow(static_cast<double>(empty) / static_cast<double>(empty + labelled),
                               options_.batch_size);
  if (options_.drop_empty_images) {
    log::info("{} training images have no object, and are left out", empty);
  } else if (idle > kFrequent) {
    log::warn(
        "{} of {} training images have no {}, so about {:.0f}% of the batches will have none. To leave those images out, set DATASETS.DROP_EMPTY_IMAGES True.",
        empty, empty + labelled, label_noun(datasets.front()), 100 * idle);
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

std::vector<double> TrainingBatches::repeats() const {
  if (options_.repeat_threshold == 0) return {};
  const auto labels_in = [&](const Source& source) {
    std::set<int> labels;
    for (const int category : categories_in(*source.image))
      labels.insert(labels_[source.dataset][category]);
    return labels;
  };
  std::map<int, double> images_with;
  for (const Source& source : sources_) {
    for (const int label : labels_in(source)) ++images_with[label];
  }
  const double common = options_.repeat_threshold * static_cast<double>(sources_.size());
  std::vector<double> repeats(sources_.size(), 1);
  for (size_t i = 0; i < repeats.size(); ++i) {
    for (const int label : labels_in(sources_[i]))
      repeats[i] = std::max(repeats[i], std::sqrt(common / images_with[label]));
  }
  return repeats;
}

Random TrainingBatches::random_at(int64_t position) const {
  return Random(options_.seed).fork("example").fork(position);
}

Sample TrainingBatches::sample_of(const Source& source, int64_t position) const {
  const Random of_batch = Random(options_.seed).fork("batch").fork(position / options_.batch_size);
  return pipeline_.transforms(Sample(*source.image, of_batch), random_at(position));
}

cv::Size TrainingBatches::canvas_of(int64_t index) const {
  cv::Size canvas;
  for (int64_t i = index * options_.batch_size; i < (index + 1) * options_.batch_size; ++i) {
    const cv::Size size = sample_of(sources_[order_[i]], i).transform.output_size();
    canvas = {std::max(canvas.width, size.width), std::max(canvas.height, size.height)};
  }
  return canvas_for(canvas);
}

cv::Size TrainingBatches::canvas_for(cv::Size size) const {
  std::optional<cv::Size> smallest;
  for (const std::vector<double>& sides : pipeline_.padded_shapes) {
    const cv::Size shape(static_cast<int>(sides[1]), static_cast<int>(sides[0]));
    if (shape.width >= size.width && shape.height >= size.height &&
        (!smallest || shape.area() < smallest->area()))
      smallest = shape;
  }
  return smallest.value_or(padded_size(size, options_.size_divisibility));
}

Labelling TrainingBatches::labelling_of(const Source& source) const {
  return {.label_of = labels_[source.dataset], .categories = datasets_[source.dataset].categories};
}

void TrainingBatches::set_run_length(int64_t batches) {
  mosaic_batches_ = batches * kPercentWithMosaics / 100;
}

std::vector<TrainingBatches::Source> TrainingBatches::sources_at(int64_t position) const {
  std::vector<Source> sources = {sources_[order_[position]]};
  Random draws = random_at(position).fork("mosaic parts");
  if (position / options_.batch_size < mosaic_batches_ &&
      draws.chance(pipeline_.mosaic_probability)) {
    while (sources.size() < kMosaicCells) sources.push_back(sources_[draws.below(sources_.size())]);
  }
  return sources;
}

Example TrainingBatches::decoded(Source source, Random stand_ins,
                                 const std::function<Sample(const Source&)>& sampled) const {
  for (int tries = 1;; ++tries) {
    try {
      const Sample sample = sampled(source);
      Example example{.pixels = pipeline_.renderer->pixels(sample)};
      pipeline_.renderer->add_targets(sample, labelling_of(source), example);
      return example;
    } catch (const InputError& failure) {
      if (tries == kStandInTries) throw;
      unreadable_.add(source.image->file, failure);
      source = sources_[stand_ins.below(sources_.size())];
    }
  }
}

Example TrainingBatches::mosaic_of(std::span<const Source> parts, const Random& random,
                                   cv::Size canvas) const {
  Example mosaic = empty_mosaic(canvas);
  for (size_t i = 0; const cv::Rect& cell : mosaic_cells(canvas, random.fork("cells"))) {
    const Random own = random.fork(i);
    const auto fitted = [&](const Source& source) {
      return cropped_to(pipeline_.transforms(Sample(*source.image, random), own), cell.size(),
                        own.fork("cell"));
    };
    paste_into(mosaic, decoded(parts[i++], own.fork("stand-in"), fitted), cell.tl());
  }
  return mosaic;
}

Example TrainingBatches::example_at(int64_t position, cv::Size canvas) const {
  const Random random = random_at(position);
  const std::vector<Source> sources = sources_at(position);
  const auto fitted = [&](const Source& source) {
    Sample sample = sample_of(source, position);
    // The other ranks know of no stand-in, so it must fit the canvas that they expect.
    if (!sample.transform.window)
      sample.transform.size = shrunk_to_fit(sample.transform.size, canvas);
    return sample;
  };
  Example example = sources.size() > 1 ? mosaic_of(sources, random.fork("mosaic"), canvas)
                                       : decoded(sources.front(), random.fork("stand-in"), fitted);
  example.seed = random.fork("sampling").bits();
  return example;
}

Batch TrainingBatches::operator()(int64_t index) const {
  const cv::Size canvas = canvas_of(index);
  std::vector<Example> examples;
  // Dealt out in turn, so that the ranks' micro-batches add up to those of a single rank.
  for (int i = options_.rank; i < options_.batch_size; i += options_.ranks)
    examples.push_back(example_at(index * options_.batch_size + i, canvas));
  return collate(std::move(examples), canvas, pipeline_.pixels);
}

cv::Size TrainingBatches::largest_size() const {
  cv::Size canvas;
  for (const Source& source : sources_) {
    const cv::Size size =
        pipeline_.transforms.largest(Sample(*source.image)).transform.output_size();
    // Only one image to a batch keeps a wide and a tall one from ever meeting.
    if (options_.batch_size > 1)
      canvas = {std::max(canvas.width, size.width), std::max(canvas.height, size.height)};
    if (size.area() > canvas.area()) canvas = size;
  }
  return canvas;
}

Batch TrainingBatches::largest() const {
  const cv::Size canvas = largest_size();
  const Source& busiest = *std::ranges::max_element(
      sources_, {}, [](const Source& source) { return source.image->objects.size(); });
  Sample sample = pipeline_.transforms.largest(Sample(*busiest.image));
  sample.transform.size = canvas;
  Example example{.pixels = cv::Mat(canvas, CV_8UC3, cv::Scalar::all(0))};
  pipeline_.renderer->add_targets(sample, labelling_of(busiest), example);
  return collate(std::vector(options_.batch_size / options_.ranks, example), canvas_for(canvas),
                 pipeline_.pixels);
}

std::vector<std::string> TrainingBatches::files(int64_t index) const {
  std::vector<std::string> files;
  for (int64_t i = index * options_.batch_size; i < (index + 1) * options_.batch_size; ++i) {
    for (const Source& source : sources_at(i)) files.push_back(source.image->file);
  }
  return files;
}

}  // namespace goshawk
