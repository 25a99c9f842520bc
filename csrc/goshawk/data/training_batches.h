#pragma once

#include "goshawk/annotations/label_map.h"
#include "goshawk/config/options.h"
#include "goshawk/data/example.h"
#include "goshawk/data/sample_order.h"
#include "goshawk/structures/batch.h"

namespace goshawk {

struct TrainingBatchOptions {
  int batch_size = 1;
  int size_divisibility = 1;
  bool group_by_aspect_ratio = true;
  bool masks = false;
  uint64_t seed = 0;
};

/// The batches of a run. Each is a function of the seed and its number alone, whichever thread
/// makes it and whenever the run started.
class TrainingBatches {
 public:
  /// Keeps pointers into `datasets`. Throws InputError if they hold nothing to learn from.
  TrainingBatches(std::span<const Dataset> datasets, const LabelMap& labels, InputOptions input,
                  const TrainingBatchOptions& options);

  /// Batch number `index`, counted from 0.
  Batch operator()(int64_t index) const;

  /// The image files of that batch.
  std::vector<std::string> files(int64_t index) const;

  int64_t images() const { return std::ssize(sources_); }

 private:
  struct Source {
    const Image* image;
    size_t dataset;
  };

  static std::vector<Source> list_sources(std::span<const Dataset> datasets);
  std::vector<uint8_t> groups() const;

  InputOptions input_;
  TrainingBatchOptions options_;
  std::vector<Source> sources_;
  std::vector<std::vector<int>> labels_;  // by data set and category
  SampleOrder order_;
};

}  // namespace goshawk
