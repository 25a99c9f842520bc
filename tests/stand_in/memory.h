#pragma once

#include <ATen/core/Tensor.h>

namespace goshawk::test {

/// Registers the stand-in's allocators, and its ops that make and view tensors.
void install_memory();

bool is_pinned(const at::Tensor& tensor);

/// A tensor of the CPU on the same memory. It does not keep that alive.
at::Tensor seen_from_host(const at::Tensor& tensor);

}  // namespace goshawk::test
