#pragma once

#include "goshawk/data/transforms/test_transforms.h"
#include "goshawk/structures/batch.h"

namespace goshawk {

/// What the test transforms and `collate` do, in ops that can be recorded. `images` is uint8 RGB,
/// [N, H, W, 3].
Batch preprocess(const Tensor& images, const TestTransforms& transforms, int size_divisibility);

/// [2] int64: the height and the width that images of that `size` are resized to.
Tensor resized_sides(const Tensor& size, const InputOptions& options);

}  // namespace goshawk
