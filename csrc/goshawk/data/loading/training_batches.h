#pragma once

#include "goshawk/annotations/class_table.h"
#include "goshawk/config/options.h"
#include "goshawk/data/loading/sample_order.h"
#include "goshawk/data/loading/unreadable_images.h"
#include "goshawk/data/transforms/objects.h"
#include "goshawk/structures/batch.h"

namespace goshawk {

/// How training makes an example of an image.
struct TrainingPipeline {
  Compose transforms;
  std::shared_ptr<const Renderer> renderer;
  PixelOptions pixels;
  std::vector<std::vector<double>> padded_shapes;  // each a height and a width
  double mosaic_probability = 0;
};

struct TrainingBatchOptions {
  int batch_size = 1;
  int size_divisibility = 1;
  bool group_by_aspect_ratio = true;
  double repeat_threshold = 0;
  bool drop_empty_images = false;
  int max_unreadable = 0;
  uint64_t seed = 0;
  int rank = 0;
  int ranks = 1;  // divides `batch_size`
};

/// Throws InputError if the data sets hold nothing to learn from.
void require_trainable_object(std::span<const Dataset> datasets);

/// The batches of a run. Each is a function of the seed and its number alone, whichever thread
/// makes it and whenever the run started.
class TrainingBatches {
 public:
  /// Keeps pointers into `datasets`. Throws InputError if they hold nothing to learn from.
  TrainingBatches(std::span<const Dataset> datasets, const ClassTable& labels,
                  TrainingPipeline pipeline, const TrainingBatchOptions& options);

  /// There are mosaics only once this is known, and none in the last part of the run, so that the
  /// model last sees images like those that it will be used on.
  void set_run_length(int64_t batches);

  /// This rank's part of batch number `index`, counted from 0, padded as the whole batch is.
  /// Another image stands in for one that fails to decode.
  Batch operator()(int64_t index) const;

  /// A batch that needs as much memory as any can: the most objects, on the largest canvas.
  Batch largest() const;

  /// The size that batch `index` is padded to, and that of `largest`. They decode no image.
  cv::Size canvas_of(int64_t index) const;
  cv::Size largest_canvas() const { return canvas_for(largest_size()); }

  /// The image files of the whole of batch `index`.
  std::vector<std::string> files(int64_t index) const;

  /// Of an epoch, with the repeats.
  int64_t images() const { return order_.pass_length(); }

 private:
  struct Source {
    const Image* image;
    size_t dataset;
  };

  std::vector<Source> list_sources(std::span<const Dataset> datasets) const;
  Random random_at(int64_t position) const;
  cv::Size largest_size() const;
  cv::Size canvas_for(cv::Size size) const;
  Labelling labelling_of(const Source& source) const;
  Example example_at(int64_t position, cv::Size canvas) const;
  Sample sample_of(const Source& source, int64_t position) const;
  Example decoded(Source source, Random stand_ins,
                  const std::function<Sample(const Source&)>& sampled) const;
  /// The image at `position`, and the others of its mosaic if it has one.
  std::vector<Source> sources_at(int64_t position) const;
  Example mosaic_of(std::span<const Source> parts, const Random& random, cv::Size canvas) const;
  std::vector<uint8_t> groups() const;
  std::vector<double> repeats() const;

  std::span<const Dataset> datasets_;
  TrainingPipeline pipeline_;
  TrainingBatchOptions options_;
  std::vector<Source> sources_;
  std::vector<std::vector<int>> labels_;  // by data set and category
  SampleOrder order_;
  mutable UnreadableImages unreadable_;
  int64_t mosaic_batches_ = 0;
};

}  // namespace goshawk
