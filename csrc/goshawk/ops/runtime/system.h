#pragma once

#include <c10/core/Device.h>

#include <optional>
#include <string>
#include <vector>

// What the build and the machine have, and whether the two fit. Each problem is a message that
// names the fix.

namespace goshawk::ops {

struct Gpu {
  std::string name;
  int capability = 0;  // 90 for 9.0
  size_t bytes = 0;
};

struct System {
  std::string built_torch;
  std::string running_torch;
  int built_cuda = 0;  // 13000 for 13.0, and 0 in a CPU build
  int driver = 0;      // the newest CUDA that it runs, likewise; 0 if there is none
  std::vector<Gpu> gpus;

  /// Makes no CUDA context.
  static System here();

  std::optional<std::string> torch_problem() const;
  std::optional<std::string> driver_problem() const;
};

/// Whether it has the instructions of AVX-512 BF16.
bool cpu_has_bfloat16();

/// "13.0"
std::string cuda_version_text(int version);

/// Only the CUDA build has it.
void add_cuda_facts(System& system);

/// Runs one of LibTorch's kernels and one of ours on the device.
std::optional<std::string> code_problem(c10::Device device);

}  // namespace goshawk::ops
