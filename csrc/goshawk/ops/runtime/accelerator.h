#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

#include "goshawk/ops/runtime/kernel_args.h"
#include "goshawk/structures/recording.h"

namespace goshawk::ops {

/// A kind of device that runs the kernels of cuda_ops/: a GPU, or the tests' stand-in for one.
class Accelerator {
 public:
  virtual ~Accelerator() = default;

  /// Queues the kernels on the device's current stream.
  virtual void launch(const KernelArgs& args, at::Device device) const = 0;

  /// CUDA graph capture. Records what each of `phases` queues on the current stream, which must not
  /// be the default one. Each result replays that work on the same memory. Recordings with the same
  /// `pool` share their scratch memory, so all phases of one must be replayed, in order, before
  /// those of another. The first call sets the pool.
  virtual std::vector<std::function<void()>> record(
      const std::vector<std::function<void()>>& phases, std::shared_ptr<void>& pool) const = 0;
};

/// Null for the CPU, and for any device that has only the plain versions of the ops.
const Accelerator* accelerator_of(at::Device device);

/// Sets the accelerator of LibTorch's PrivateUse1 device, which is the stand-in in tests.
void set_plug_in_accelerator(const Accelerator* accelerator);

/// Only the CUDA build has it.
const Accelerator& cuda_accelerator();

/// Launches on the device of `tensors`. Throws if they are not all on it, or are not dense.
/// Undefined tensors are ignored.
void launch(const KernelArgs& args, std::initializer_list<at::Tensor> tensors);

inline Element element_of(const at::Tensor& tensor) {
  if (tensor.scalar_type() == at::kFloat) return Element::kFloat;
  return tensor.scalar_type() == at::kHalf ? Element::kHalf : Element::kBFloat16;
}

/// Whether the kernels of cuda_ops/ can run on it.
inline bool is_accelerated(const at::Tensor& features) {
  return accelerator_of(features.device()) != nullptr && features.scalar_type() != at::kDouble;
}

/// Whether the ops have kernels for the device, and need not take their plain versions.
inline bool has_kernels(at::Device device) {
  return (device.is_cpu() && !is_recording()) || accelerator_of(device) != nullptr;
}

}  // namespace goshawk::ops
