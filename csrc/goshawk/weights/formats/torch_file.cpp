// Both containers hold a pickle in which each tensor is a view of a storage, named by a persistent
// id of ("storage", type, key, device, elements). They differ in where the storages' bytes are.

#include "goshawk/weights/formats/torch_file.h"

#include <caffe2/serialize/in_memory_adapter.h>
#include <caffe2/serialize/inline_container.h>

#include <functional>

#include <nlohmann/json.hpp>
#include "goshawk/base/error.h"
#include "goshawk/base/text.h"
#include "goshawk/weights/formats/element_types.h"
#include "goshawk/weights/formats/pickle.h"

namespace goshawk {
namespace {

using pickle::Node;

/// The one-dimensional tensor that a persistent id names.
using StorageLoader = std::function<at::Tensor(const Node& id)>;

at::ScalarType storage_type(const Node& id) {
  return element_type(&ElementType::torch, id.item(1).bytes);
}

const Node* state_dict_in(const Node* root) {
  for (const char* name : {"model", "state_dict", "model_state_dict"}) {
    if (const Node* const inner = root->find(name)) return inner;
  }
  return root;
}

/// Makes the tensors of one file, and loads each storage once.
class TensorReader {
 public:
  explicit TensorReader(StorageLoader load_storage) : load_storage_(std::move(load_storage)) {}

  /// Undefined if the node is no tensor.
  at::Tensor operator()(const Node* node) {
    if (node == nullptr) return {};
    if (node->bytes.starts_with("torch._utils._rebuild_parameter")) node = &node->item(0);
    if (!node->is_call_of("torch._utils._rebuild_tensor_v2") &&
        !node->is_call_of("torch._utils._rebuild_tensor"))
      return {};
    const Node& id = node->item(0);
    at::Tensor& storage = storages_[id.item(2).bytes];
    if (!storage.defined()) storage = load_storage_(id);
    // as_strided refuses a view that leaves its storage.
    return storage.as_strided(node->item(2).as_integers(), node->item(3).as_integers(),
                              node->item(1).as_integer());
  }

 private:
  StorageLoader load_storage_;
  std::map<std::string_view, at::Tensor> storages_;
};

NamedTensors read_weights(const Node& root, TensorReader read_tensor) {
  const Node& state_dict = *state_dict_in(&root);
  if (state_dict.kind == Node::Kind::kCall && state_dict.named_entries().empty()) {
    throw InputError("it holds a whole {} object. In Python, save its state_dict() instead",
                     excerpt(state_dict.bytes));
  }
  NamedTensors tensors;
  for (const auto& [name, node] : state_dict.named_entries()) {
    if (const at::Tensor tensor = read_tensor(node); tensor.defined())
      tensors[std::string(name)] = tensor;
  }
  if (!tensors.empty()) return tensors;

  // BiSeNet's backbone has a state dict for each module.
  for (const auto& [module, inner] : state_dict.named_entries()) {
    if (module != "detail" && module != "segment" && module != "bga") continue;
    for (const auto& [name, node] : inner->named_entries()) {
      if (const at::Tensor tensor = read_tensor(node); tensor.defined())
        tensors[fmt::format("{}.{}", module, name)] = tensor;
    }
  }
  return tensors;
}

/// The optimiser's groups list their parameters by ids, which are the keys of its state.
std::optional<TorchTrainingState> read_training_state(const Node& root, TensorReader read_tensor) {
  const Node* const iteration = root.find("iteration");
  const Node* const optimizer = root.find("optimizer");
  if (iteration == nullptr || optimizer == nullptr) return std::nullopt;
  const Node* const groups = optimizer->find("param_groups");
  const Node* const states = optimizer->find("state");
  if (groups == nullptr || states == nullptr) return std::nullopt;
  std::map<int64_t, at::Tensor> by_id;
  for (const auto& [id, state] : states->entries)
    by_id[id->as_integer()] = read_tensor(state->find("momentum_buffer"));
  TorchTrainingState state{.iteration = iteration->as_integer()};
  for (const Node* group : groups->items) {
    const Node* const ids = group->find("params");
    if (ids == nullptr) return std::nullopt;
    for (const int64_t id : ids->as_integers()) state.momenta.push_back(by_id[id]);
  }
  for (const auto& [name, field] :
       {std::pair("initial_lr", &state.base_lr), {"lr", &state.learning_rate}}) {
    const Node* const value = groups->item(0).find(name);
    if (value != nullptr && value->kind == Node::Kind::kFloat) *field = value->real;
  }
  return state;
}

/// Nodes may form cycles and share children, so it stops at a depth, and once `room` is used up.
nlohmann::json plain_value(const Node& node, int depth,
                           int64_t& room) {  // NOLINT(misc-no-recursion)
  using enum Node::Kind;
  room -= 1 + std::ssize(node.bytes);
  if (depth == 0 || room < 0) return nullptr;
  if (node.kind == kInteger) return node.integer;
  if (node.kind == kFloat) return node.real;
  if (node.kind == kText) return node.bytes;
  nlohmann::json value;
  if (node.kind == kSequence) {
    value = nlohmann::json::array();
    for (size_t i = 0; i < node.items.size() && room > 0; ++i)
      value.push_back(plain_value(*node.items[i], depth - 1, room));
    return value;
  }
  for (const auto& [name, entry] : (node.state != nullptr ? *node.state : node).named_entries()) {
    room -= std::ssize(name);
    if (room > 0) value[name] = plain_value(*entry, depth - 1, room);
  }
  return value;
}

/// `read_zip` and `read_legacy` call `read` with the file's root object and a TensorReader.
template <class Read>
auto read_zip(std::string_view bytes, const Read& read) {
  caffe2::serialize::PyTorchStreamReader archive(
      std::make_shared<caffe2::serialize::MemoryReadAdapter>(bytes.data(), bytes.size()));
  const auto record = [&](const std::string& name) {
    // torch.save compresses nothing, so a record far larger than the file is no tensor of its.
    constexpr size_t kMaxCompression = 1000;
    if (archive.getRecordSize(name) / kMaxCompression > bytes.size())
      throw InputError("its record {} is too large", name);
    const auto [data, size] = archive.getRecord(name);
    return std::string(static_cast<const char*>(data.get()), size);
  };
  const std::string description = record("data.pkl");
  pickle::Reader reader(description);
  return read(reader.next(), TensorReader([&](const Node& id) {
                return tensor_from_bytes(record(fmt::format("data/{}", id.item(2).bytes)),
                                         {id.item(4).as_integer()}, storage_type(id));
              }));
}

template <class Read>
auto read_legacy(std::string_view bytes, const Read& read) {
  pickle::Reader reader(bytes);
  for (int i = 0; i < 3; ++i)
    reader.next();  // the magic number, the version, facts about the system
  const Node& root = reader.next();
  const Node& keys = reader.next();

  // The storages follow in the order of `keys`. Each gives its length in elements, so even those
  // of the optimiser must have a known type to be stepped over.
  std::map<std::string_view, at::ScalarType> types;
  for (const Node& node : reader.nodes()) {
    if (node.kind == Node::Kind::kPersistentId && node.item(0).bytes == "storage")
      types[node.item(2).bytes] = storage_type(node);
  }
  std::map<std::string_view, std::string_view> contents;
  for (const Node* key : keys.items) {
    if (!types.contains(key->bytes)) throw InputError("it lists a storage that no tensor uses");
    const uint64_t elements = std::min<uint64_t>(reader.take_number(8), bytes.size());
    contents[key->bytes] = reader.take(elements * at::elementSize(types[key->bytes]));
  }
  return read(root, TensorReader([&](const Node& id) {
                return tensor_from_bytes(contents[id.item(2).bytes], {id.item(4).as_integer()},
                                         storage_type(id));
              }));
}

}  // namespace

bool is_torch_zip(std::string_view bytes) {
  return bytes.starts_with("PK\x03\x04");
}

bool is_torch_legacy(std::string_view bytes) {
  return bytes.substr(0, 32).find(kTorchMagicNumber) != std::string_view::npos;
}

NamedTensors parse_torch_weights(std::string_view bytes) {
  return is_torch_zip(bytes) ? read_zip(bytes, read_weights) : read_legacy(bytes, read_weights);
}

std::optional<TorchTrainingState> parse_torch_training_state(std::string_view bytes) {
  if (is_torch_zip(bytes)) return read_zip(bytes, read_training_state);
  return is_torch_legacy(bytes) ? read_legacy(bytes, read_training_state) : std::nullopt;
}

std::string parse_torch_entries(std::string_view bytes, const std::vector<std::string>& entries) {
  const auto read = [&](const Node& root, const TensorReader& /*unused*/) {
    int64_t room = int64_t{1} << 22;
    nlohmann::json found = nlohmann::json::object();
    for (const std::string& name : entries) {
      if (const Node* const entry = root.find(name)) found[name] = plain_value(*entry, 3, room);
    }
    return found.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  if (is_torch_zip(bytes)) return read_zip(bytes, read);
  return is_torch_legacy(bytes) ? read_legacy(bytes, read) : "{}";
}

}  // namespace goshawk
