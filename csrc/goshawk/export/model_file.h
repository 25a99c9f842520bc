#pragma once

#include "goshawk/export/graph.h"

namespace goshawk {

struct ModelFileOptions {
  std::map<std::string, std::string> metadata;
  bool half_weights = false;  // they are stored as float16, and cast back when the model is loaded
};

/// The bytes of a .onnx file, at the lowest opset that has the graph's operators.
std::string serialize_model(const Graph& graph, const ModelFileOptions& options);

}  // namespace goshawk
