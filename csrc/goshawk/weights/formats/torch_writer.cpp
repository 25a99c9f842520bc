#include <nlohmann/json.hpp>
#include "goshawk/base/files.h"
#include "goshawk/weights/formats/torch_file.h"

namespace goshawk {
namespace {

std::string little_endian(uint64_t value, int bytes) {
  std::string text;
  for (int i = 0; i < bytes; ++i, value >>= 8) text += static_cast<char>(value & 0xFF);
  return text;
}

// Pickle's opcodes of protocol 2, for the few kinds of object that a state dict holds.
// Hand-written because LibTorch writes only the zip container, which needs PyTorch 1.6 or later.

std::string pickled(const std::string& object) {
  return "\x80\x02" + object + ".";
}
std::string integer(int64_t value) {
  return "J" + little_endian(value, 4);
}
std::string text(const std::string& value) {
  return "X" + little_endian(value.size(), 4) + value;
}
std::string global(const std::string& module, const std::string& name) {
  return "c" + module + "\n" + name + "\n";
}
std::string tuple(const std::string& items) {
  return "(" + items + "t";
}
std::string list(const std::string& items) {
  return "](" + items + "e";
}
std::string dict(const std::string& entries) {
  return "}(" + entries + "u";
}
std::string call(const std::string& callee, const std::string& arguments) {
  return callee + tuple(arguments) + "R";
}
constexpr const char* kNone = "N";
constexpr const char* kTrue = "\x88";
constexpr const char* kFalse = "\x89";
constexpr const char* kPersistentId = "Q";

std::string integers(at::IntArrayRef values) {
  std::string items;
  for (const int64_t value : values) items += integer(value);
  return tuple(items);
}

/// The items of a list, or the keys and values of a dict. Its numbers are whole.
std::string contents_of(const nlohmann::json& container) {  // NOLINT(misc-no-recursion)
  std::string contents;
  for (const auto& [key, value] : container.items()) {
    if (container.is_object()) contents += text(key);
    if (value.is_structured()) {
      contents += value.is_object() ? dict(contents_of(value)) : list(contents_of(value));
    } else if (value.is_boolean()) {
      contents += value.get<bool>() ? kTrue : kFalse;
    } else {
      contents += value.is_string() ? text(value) : integer(value);
    }
  }
  return contents;
}

std::string tensor_in(const std::string& storage, const at::Tensor& packed) {
  const std::string id = tuple(text("storage") + global("torch", "FloatStorage") + text(storage) +
                               text("cpu") + integer(packed.numel()) + kNone);
  return call(global("torch._utils", "_rebuild_tensor_v2"),
              id + kPersistentId + integer(0) + integers(packed.sizes()) +
                  integers(packed.strides()) + kFalse +
                  call(global("collections", "OrderedDict"), ""));
}

}  // namespace

void write_torch_file(const fs::path& path, const NamedTensors& tensors, const std::string& wrapper,
                      const std::string& more) {
  constexpr int kVersion = 1001;
  std::string entries;
  std::string keys;
  std::vector<at::Tensor> storages;
  for (const auto& [name, tensor] : tensors) {
    const std::string key = std::to_string(storages.size());
    entries +=
        text(name) + tensor_in(key, storages.emplace_back(tensor.to(at::kFloat).contiguous()));
    keys += text(key);
  }
  AtomicFile file(path);
  file.write(pickled(std::string(kTorchMagicNumber)) + pickled(integer(kVersion)) +
             pickled(dict(text("little_endian") + kTrue)));
  file.write(pickled(wrapper.empty() ? dict(entries)
                                     : dict(text(wrapper) + dict(entries) +
                                            contents_of(nlohmann::json::parse(more)))) +
             pickled(list(keys)));
  for (const at::Tensor& storage : storages) {
    file.write(little_endian(storage.numel(), 8));
    file.write({static_cast<const char*>(storage.const_data_ptr()), storage.nbytes()});
  }
  file.commit();
}

}  // namespace goshawk
