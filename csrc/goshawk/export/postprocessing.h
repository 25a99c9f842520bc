#pragma once

#include "goshawk/annotations/dataset.h"
#include "goshawk/config/options.h"
#include "goshawk/structures/batch.h"
#include "goshawk/structures/model_output.h"

namespace goshawk {

struct GraphOutput {
  std::string name;
  Tensor tensor;
  /// For its first axes, the names of their sides if those vary.
  std::vector<std::string> axes;
};

struct GraphOutputs {
  std::vector<GraphOutput> tensors;
  std::string mask_pasting;  // docs/onnx.md has its values; empty without masks to paste
};

struct Postprocessing {
  const InputOptions& input;
  std::span<const Category> classes;
  bool pastes_masks = false;
};

/// What a task does with a model's output, in ops that can be recorded. `images` is the graph's
/// input, of which `batch` was made.
GraphOutputs postprocess(const ModelOutput& output, const Tensor& images, const Batch& batch,
                         const Postprocessing& options);

}  // namespace goshawk
