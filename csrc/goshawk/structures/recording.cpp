#include "goshawk/structures/recording.h"

namespace goshawk {
namespace {

thread_local Recorder* recorder = nullptr;

}  // namespace

Recorder::Recorder() {
  TORCH_INTERNAL_ASSERT(recorder == nullptr);
  recorder = this;
}

Recorder::~Recorder() {
  recorder = nullptr;
}

Recorder* Recorder::active() {
  return recorder;
}

SymInt length_of(const at::Tensor& tensor, int64_t axis) {
  return recorder != nullptr ? recorder->length_of(tensor, axis) : tensor.size(axis);
}

SymInt integer_in(const at::Tensor& scalar) {
  return recorder != nullptr ? recorder->integer_in(scalar) : scalar.item<int64_t>();
}

SymInt largest_of(const at::Tensor& counts, const SymInt& bound) {
  if (recorder == nullptr) return counts.max().item<int64_t>();
  return recorder->is_static() ? bound : integer_in(counts.amax(0).clamp_min(1));
}

}  // namespace goshawk
