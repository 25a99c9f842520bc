#include "goshawk/engine/detector.h"

#include <algorithm>
#include <numeric>

#include "goshawk/modeling/builder.h"

namespace goshawk {

Detector::Detector(const Config& config, at::Device where, LabelMap classes,
                   std::span<const Dataset> datasets)
    : device(where),
      labels(std::move(classes)),
      outputs(config.model.classes().value_or(labels.size())),
      parameters(device, config.seed) {
  require_outputs(labels, outputs, config.cite(config.model.classes_key()), datasets);
  model = build_model(config.model, outputs, parameters);
  size_divisibility =
      std::lcm(model->size_divisibility(), std::max(config.loader.size_divisibility, 1));
}

TrainingBatchOptions Detector::batch_options(const Config& config) const {
  return {.batch_size = config.solver.batch_size,
          .size_divisibility = size_divisibility,
          .group_by_aspect_ratio = config.loader.group_by_aspect_ratio,
          .masks = config.model.masks,
          .seed = static_cast<uint64_t>(config.seed)};
}

}  // namespace goshawk
