#include "goshawk/weights/formats/wrapper_prefix.h"

#include <algorithm>
#include <array>

#include "goshawk/base/error.h"
#include "goshawk/base/log.h"
#include "goshawk/base/text.h"

namespace goshawk {
namespace {

/// What DistributedDataParallel, torch.compile, activation checkpointing and FSDP add to names.
constexpr auto kWrappers = std::to_array<std::string_view>(
    {"module.", "_orig_mod.", "_checkpoint_wrapped_module.", "_fsdp_wrapped_module."});

/// Every model or backbone has one of these names, and the first that fits counts.
constexpr auto kLandmarks = std::to_array<std::string_view>(
    {"class_labels_classifier.weight", "refpoint_embed.weight",
     "backbone.body.layer1.0.conv1.weight", "backbone.bottom_up.res2.0.conv1.weight",
     "backbone.res2.0.conv1.weight", "segment.S1S2.conv.conv.weight", "layer1.0.conv1.weight",
     "res2.0.conv1.weight"});

std::string without_wrappers(std::string_view name) {
  std::string plain;
  while (!name.empty()) {
    const std::string_view word = name.substr(0, std::min(name.find('.'), name.size() - 1) + 1);
    if (std::ranges::count(kWrappers, word) == 0) plain += word;
    name.remove_prefix(word.size());
  }
  return plain;
}

/// The prefix of each model in the file, in sorted order.
std::vector<std::string> prefixes_in(const NamedTensors& tensors) {
  std::vector<std::string> prefixes;
  for (const std::string_view landmark : kLandmarks) {
    for (const auto& [name, tensor] : tensors) {
      if (name == landmark) return {""};
      if (name.ends_with(fmt::format(".{}", landmark)))
        prefixes.push_back(name.substr(0, name.size() - landmark.size()));
    }
    if (!prefixes.empty()) break;
  }
  return prefixes;
}

NamedTensors under(const NamedTensors& tensors, const std::string& prefix) {
  NamedTensors inner;
  for (const auto& [name, tensor] : tensors) {
    if (name.starts_with(prefix)) inner[name.substr(prefix.size())] = tensor;
  }
  return inner;
}

bool are_equal(const NamedTensors& a, const NamedTensors& b) {
  return std::ranges::equal(a, b, [](const auto& one, const auto& other) {
    return one.first == other.first && one.second.dtype() == other.second.dtype() &&
           one.second.equal(other.second);
  });
}

}  // namespace

NamedTensors unwrapped(const NamedTensors& tensors) {
  NamedTensors plain;
  for (const auto& [name, tensor] : tensors) plain.try_emplace(without_wrappers(name), tensor);
  const std::vector<std::string> prefixes = prefixes_in(plain);
  if (prefixes.empty() || prefixes.front().empty()) return plain;
  NamedTensors model = under(plain, prefixes.front());
  for (size_t i = 1; i < prefixes.size(); ++i) {
    if (are_equal(model, under(plain, prefixes[i]))) continue;  // as a model and its compiled self
    throw InputError(
        R"(it holds two models, under "{}" and "{}". In Python, save the state dict of one)",
        excerpt(prefixes.front()), excerpt(prefixes[i]));
  }
  log::info("Taking the {} of {} tensors whose names start with \"{}\"", model.size(), plain.size(),
            excerpt(prefixes.front()));
  return model;
}

}  // namespace goshawk
