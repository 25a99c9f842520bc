// Both containers hold a pickle in which each tensor is a view of a storage, named by a persistent
// id of ("storage", type, key, device, elements). They differ in where the storages' bytes are.

#include "goshawk/weights/torch_file.h"

#include <caffe2/serialize/in_memory_adapter.h>
#include <caffe2/serialize/inline_container.h>

#include <functional>

#include "goshawk/base/error.h"
#include "goshawk/base/text.h"
#include "goshawk/weights/element_types.h"
#include "goshawk/weights/pickle.h"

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

NamedTensors read_tensors(const Node& root, const StorageLoader& load_storage) {
  const Node& state_dict = *state_dict_in(&root);
  if (state_dict.kind == Node::Kind::kCall && state_dict.named_entries().empty()) {
    throw InputError("it holds a whole {} object. In Python, save its state_dict() instead",
                     excerpt(state_dict.bytes));
  }
  std::map<std::string_view, at::Tensor> storages;
  NamedTensors tensors;
  for (auto [name, node] : state_dict.named_entries()) {
    if (node->bytes.starts_with("torch._utils._rebuild_parameter")) node = &node->item(0);
    if (!node->is_call_of("torch._utils._rebuild_tensor_v2") &&
        !node->is_call_of("torch._utils._rebuild_tensor"))
      continue;
    const Node& id = node->item(0);
    at::Tensor& storage = storages[id.item(2).bytes];
    if (!storage.defined()) storage = load_storage(id);
    // as_strided refuses a view that leaves its storage.
    tensors[std::string(name)] = storage.as_strided(
        node->item(2).as_integers(), node->item(3).as_integers(), node->item(1).as_integer());
  }
  return tensors;
}

}  // namespace

bool is_torch_zip(std::string_view bytes) {
  return bytes.starts_with("PK\x03\x04");
}

NamedTensors parse_torch_zip(std::string_view bytes) {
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
  return read_tensors(reader.next(), [&](const Node& id) {
    return tensor_from_bytes(record(fmt::format("data/{}", id.item(2).bytes)),
                             {id.item(4).as_integer()}, storage_type(id));
  });
}

bool is_torch_legacy(std::string_view bytes) {
  return bytes.substr(0, 32).find(kTorchMagicNumber) != std::string_view::npos;
}

NamedTensors parse_torch_legacy(std::string_view bytes) {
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
  return read_tensors(root, [&](const Node& id) {
    return tensor_from_bytes(contents[id.item(2).bytes], {id.item(4).as_integer()},
                             storage_type(id));
  });
}

}  // namespace goshawk
