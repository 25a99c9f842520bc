#include "goshawk/weights/formats/weight_file.h"

#include <algorithm>

#include "goshawk/base/error.h"
#include "goshawk/base/files.h"
#include "goshawk/base/text.h"
#include "goshawk/weights/formats/caffe2.h"
#include "goshawk/weights/formats/safetensors.h"
#include "goshawk/weights/formats/wrapper_prefix.h"

namespace goshawk {
namespace {

std::string what_it_is(std::string_view bytes) {
  if (bytes.empty()) return "it is empty";
  if (trimmed(bytes.substr(0, 100)).starts_with('<')) return "it is a web page or XML";
  if (bytes.starts_with("version https://git-lfs"))
    return "it is a Git LFS pointer, for which `git lfs pull` fetches the file";
  if (bytes.starts_with("\x1f\x8b")) return "it is compressed with gzip";
  return "it is not safetensors, a .pth file, or a Caffe2 .pkl of pickle protocol 2 or later";
}

WeightFile parse(std::string_view bytes) {
  if (is_safetensors(bytes)) return parse_safetensors(bytes);
  if (is_torch_zip(bytes) || is_torch_legacy(bytes)) return {.tensors = parse_torch_weights(bytes)};
  if (is_pickle(bytes)) return {.tensors = parse_caffe2(bytes)};
  throw InputError("{}", what_it_is(bytes));
}

/// Reads into a tensor, so that the model's tensors can reuse the memory without new page faults.
at::Tensor bytes_of(const fs::path& path) {
  const at::Tensor bytes = at::empty({0}, at::kByte);
  size_t size = 0;
  read_blocks(path, kAnySize, [&](std::string_view block, size_t expected) {
    if (size + block.size() > bytes.nbytes()) {
      bytes.resize_(static_cast<int64_t>(std::max(expected, 2 * size + block.size())));
      bytes.slice(0, static_cast<int64_t>(size)).fill_(0);  // all threads fault the pages in
    }
    std::ranges::copy(block, static_cast<char*>(bytes.data_ptr()) + size);
    size += block.size();
  });
  return bytes.resize_(static_cast<int64_t>(size));
}

/// Puts the file's name on the errors of `read`.
template <class Read>
auto read_with(const Read& read, const fs::path& path, const std::string& shown_as) {
  const at::Tensor bytes = bytes_of(path);
  std::string reason;
  try {
    return read(std::string_view(static_cast<const char*>(bytes.const_data_ptr()), bytes.nbytes()));
  } catch (const InputError& error) {
    reason = error.what();
  } catch (const c10::Error& error) {
    reason = fmt::format("it is damaged ({})", excerpt(error.msg()));
  }
  throw InputError(
      "{} cannot be read as weights: {}.\nCheck that it is the right file, and that all of it was copied.",
      shown_as.empty() ? path.string() : shown_as, reason);
}

}  // namespace

WeightFile read_weight_file(const fs::path& path, const std::string& shown_as) {
  const auto read = [](std::string_view bytes) {
    WeightFile file = parse(bytes);
    file.tensors = unwrapped(file.tensors);
    if (file.tensors.empty()) throw InputError("it holds no tensor that a detector uses");
    return file;
  };
  return read_with(read, path, shown_as);
}

std::optional<TorchTrainingState> read_torch_training_state(const fs::path& path) {
  return read_with(parse_torch_training_state, path, {});
}

std::string read_torch_entries(const fs::path& path, const std::vector<std::string>& entries) {
  return read_with([&](std::string_view bytes) { return parse_torch_entries(bytes, entries); },
                   path, {});
}

}  // namespace goshawk
