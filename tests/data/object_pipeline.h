#pragma once

#include "goshawk/data/loading/training_batches.h"
#include "goshawk/data/transforms/augmentation.h"
#include "goshawk/data/transforms/objects.h"

namespace goshawk::test {

inline TrainingPipeline object_pipeline(const InputOptions& input,
                                        bool reduces_large_photos = true) {
  return {.transforms = object_augmentation(input),
          .renderer =
              std::make_shared<ObjectRenderer>(Details(), input.pixel_range, reduces_large_photos),
          .pixels = input.pixels,
          .padded_shapes = input.padded_shapes,
          .mosaic_probability = input.mosaic_probability};
}

}  // namespace goshawk::test
