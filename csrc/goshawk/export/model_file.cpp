#include "goshawk/export/model_file.h"

#include <onnx.pb.h>
#include "goshawk/base/error.h"
#include "goshawk/base/program.h"

namespace goshawk {
namespace {

constexpr const char* kAlignment = "coordinate_transformation_mode";

int opset_of(const Graph::Node& node) {
  if (node.op == "LayerNormalization") return 17;
  return node.op == "RoiAlign" &&
                 std::get<std::string>(node.attributes.at(kAlignment)) == "half_pixel"
             ? 16
             : 13;
}

void describe(const Graph::Port& port, onnx::ValueInfoProto& info) {
  info.set_name(port.name);
  onnx::TypeProto::Tensor& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx_type_of(port.type));
  for (const auto& side : port.shape) {
    onnx::TensorShapeProto::Dimension& dimension = *type.mutable_shape()->add_dim();
    if (const auto* name = std::get_if<std::string>(&side)) {
      dimension.set_dim_param(*name);
    } else {
      dimension.set_dim_value(std::get<int64_t>(side));
    }
  }
}

void add_node(const Graph::Node& node, int opset, onnx::GraphProto& graph) {
  onnx::NodeProto& proto = *graph.add_node();
  proto.set_op_type(node.op);
  proto.set_name(node.outputs.front() + "_node");
  proto.mutable_input()->Add(node.inputs.begin(), node.inputs.end());
  proto.mutable_output()->Add(node.outputs.begin(), node.outputs.end());
  for (const auto& [name, value] : node.attributes) {
    if (node.op == "RoiAlign" && name == kAlignment && opset < 16) continue;
    onnx::AttributeProto& attribute = *proto.add_attribute();
    attribute.set_name(name);
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(*integer);
    } else if (const auto* real = std::get_if<float>(&value)) {
      attribute.set_type(onnx::AttributeProto::FLOAT);
      attribute.set_f(*real);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      attribute.set_type(onnx::AttributeProto::STRING);
      attribute.set_s(*text);
    } else {
      attribute.set_type(onnx::AttributeProto::INTS);
      for (const int64_t item : std::get<std::vector<int64_t>>(value)) attribute.add_ints(item);
    }
  }
}

void add_constant(const std::string& name, const at::Tensor& tensor, onnx::GraphProto& graph) {
  onnx::TensorProto& proto = *graph.add_initializer();
  proto.set_name(name);
  proto.set_data_type(onnx_type_of(tensor.scalar_type()));
  for (const int64_t side : tensor.sizes()) proto.add_dims(side);
  proto.mutable_raw_data()->assign(static_cast<const char*>(tensor.const_data_ptr()),
                                   tensor.nbytes());
}

/// Those of convolutions and fully connected layers. Anchors and the like must stay exact.
std::set<GraphValue> weights_of(const Graph& graph) {
  std::set<GraphValue> weights;
  for (const Graph::Node& node : graph.nodes) {
    if (node.op == "Conv" || node.op == "MatMul") weights.insert(node.inputs[1]);
  }
  return weights;
}

}  // namespace

int onnx_type_of(at::ScalarType type) {
  static const std::map<at::ScalarType, int> types = {
      {at::kFloat, onnx::TensorProto::FLOAT},  {at::kDouble, onnx::TensorProto::DOUBLE},
      {at::kHalf, onnx::TensorProto::FLOAT16}, {at::kLong, onnx::TensorProto::INT64},
      {at::kInt, onnx::TensorProto::INT32},    {at::kByte, onnx::TensorProto::UINT8},
      {at::kBool, onnx::TensorProto::BOOL}};
  return types.at(type);
}

std::string serialize_model(const Graph& graph, const ModelFileOptions& options) {
  onnx::ModelProto model;
  const int opset = std::ranges::max(graph.nodes | std::views::transform(opset_of));
  model.set_ir_version(opset < 15 ? 7 : 8);  // those that came with the opsets
  model.add_opset_import()->set_version(opset);
  model.set_producer_name("goshawk");
  model.set_producer_version(version());
  for (const auto& [key, value] : options.metadata) {
    onnx::StringStringEntryProto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  onnx::GraphProto& proto = *model.mutable_graph();
  proto.set_name("goshawk");
  describe(graph.input, *proto.add_input());
  const std::set<GraphValue> halved =
      options.half_weights ? weights_of(graph) : std::set<GraphValue>();
  for (const auto& [name, tensor] : graph.constants) {
    const at::Tensor half = halved.contains(name) ? tensor.to(at::kHalf) : at::Tensor();
    if (half.defined() && half.isfinite().all().item<bool>()) {
      add_constant(name + "_half", half, proto);
      add_node({.op = "Cast",
                .inputs = {name + "_half"},
                .outputs = {name},
                .attributes = {{"to", int64_t{onnx::TensorProto::FLOAT}}}},
               opset, proto);
    } else {
      add_constant(name, tensor, proto);
    }
  }
  for (const Graph::Node& node : graph.nodes) add_node(node, opset, proto);
  for (const Graph::Port& port : graph.outputs) {
    add_node({.op = "Identity", .inputs = {port.value}, .outputs = {port.name}}, opset, proto);
    describe(port, *proto.add_output());
  }
  if (model.ByteSizeLong() > static_cast<size_t>(std::numeric_limits<int>::max()))
    throw InputError(
        "the model is larger than the 2 GiB that an ONNX file holds.\nAdd --half, or give a smaller --size.");
  return model.SerializeAsString();
}

}  // namespace goshawk
