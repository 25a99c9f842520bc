#include "goshawk/export/onnx_export.h"

#include <ATen/CPUGeneratorImpl.h>
#include <nlohmann/json.hpp>
#include "goshawk/base/error.h"
#include "goshawk/export/graph_recorder.h"
#include "goshawk/export/model_file.h"
#include "goshawk/export/postprocessing.h"
#include "goshawk/export/preprocessing.h"

namespace goshawk {
namespace {

Graph::Port port_of(const std::string& name, GraphValue value, const Tensor& example,
                    std::span<const std::string> axes) {
  Graph::Port port{.name = name, .value = std::move(value), .type = example.scalar_type()};
  for (const int64_t side : example.sizes()) port.shape.emplace_back(side);
  std::ranges::copy(axes, port.shape.begin());
  return port;
}

struct Recording {
  Graph graph;
  std::string mask_pasting;
};

/// Runs the model on random images of this shape.
Recording record(const Network& network, const OnnxOptions& options, at::IntArrayRef shape,
                 uint64_t seed) {
  const Tensor images = at::randint(256, shape, at::detail::createCPUGenerator(seed), at::kByte);
  const auto varying = [&](std::vector<std::string> axes) {
    return options.is_static() ? std::vector<std::string>() : std::move(axes);
  };
  Graph graph{.input = port_of("images", "images", images, varying({"N", "H", "W"}))};
  const TestTransforms transforms = network.test_transforms();
  const at::NoGradGuard no_gradient;
  const GraphRecorder recorder(graph, images, options.is_static(), network.outputs);
  const Batch batch = preprocess(images, transforms, network.size_divisibility);
  const GraphOutputs outputs = postprocess(network.model->predict(batch, {}), images, batch,
                                           {.input = transforms.options(),
                                            .classes = network.labels.classes(),
                                            .pastes_masks = options.pastes_masks});
  for (const auto& [name, tensor, axes] : outputs.tensors)
    graph.outputs.push_back(port_of(name, recorder.value_of(tensor), tensor, varying(axes)));
  graph.prune();
  return {.graph = std::move(graph), .mask_pasting = outputs.mask_pasting};
}

std::map<std::string, std::string> metadata_of(const Network& network, const Recording& recording) {
  using nlohmann::json;
  std::map<std::string, json> lists;
  const bool has_keypoints =
      std::ranges::count(recording.graph.outputs, "keypoints", &Graph::Port::name) > 0;
  for (const Category& category : network.labels.classes()) {
    lists["class_names"].push_back(category.name);
    lists["thresholds"].push_back(category.threshold.value_or(kUsualThreshold));
    if (!has_keypoints) continue;
    lists["keypoint_names"].push_back(category.skeleton.keypoints);
    lists["skeletons"].push_back(category.skeleton.edges);
  }
  std::map<std::string, std::string> metadata;
  for (const auto& [key, list] : lists)
    metadata[key] = list.dump(-1, ' ', false, json::error_handler_t::replace);
  if (!recording.mask_pasting.empty()) metadata["mask_pasting"] = recording.mask_pasting;
  if (const int side = network.test_transforms().options().tile_side; side > 0)
    metadata["tile_size"] = std::to_string(side);
  return metadata;
}

}  // namespace

std::string export_onnx(const Network& network, const OnnxOptions& options) {
  using Shape = std::vector<int64_t>;
  const Shape fixed = {1, options.height, options.width, 3};
  const Recording first =
      record(network, options, options.is_static() ? fixed : Shape{1, 97, 223, 3}, 1);
  // A size or a value that the model takes for a constant would be right for one input only.
  const Recording second =
      record(network, options, options.is_static() ? fixed : Shape{2, 331, 83, 3}, 2);
  if (const std::optional<std::string> op = first.graph.first_difference(second.graph)) {
    throw InputError(
        "the model's graph depends on its input, first at a node of {}.\n{}", *op,
        options.is_static() ? "Use another --format." : "Export it for one size, with --size.");
  }
  return serialize_model(
      first.graph, {.metadata = metadata_of(network, first), .half_weights = options.half_weights});
}

}  // namespace goshawk
