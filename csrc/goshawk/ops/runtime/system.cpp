#include "goshawk/ops/runtime/system.h"

#include <caffe2/core/common.h>
#include <fmt/format.h>
#include <torch/version.h>

#include "goshawk/ops/boxes/decode_boxes.h"

namespace goshawk::ops {
namespace {

/// "2.10.0" of "2.10.0a0+git1234".
std::string release_in(const std::string& version) {
  return version.substr(0, version.find_first_not_of("0123456789."));
}

}  // namespace

System System::here() {
  const auto& options = caffe2::GetBuildOptions();
  const auto running = options.find("TORCH_VERSION");
  System system{
      .built_torch = release_in(TORCH_VERSION),
      .running_torch = running == options.end() ? "unknown" : release_in(running->second)};
#ifdef GOSHAWK_WITH_CUDA
  add_cuda_facts(system);
#endif
  return system;
}

std::optional<std::string> System::torch_problem() const {
  if (running_torch == built_torch) return std::nullopt;
  return fmt::format(
      "Goshawk was built against LibTorch {}, but has loaded {}.\nTake the other LibTorch out of LD_LIBRARY_PATH and LD_PRELOAD, or build again.",
      built_torch, running_torch);
}

std::optional<std::string> System::driver_problem() const {
  constexpr int kMajor = 1000;  // a driver runs any CUDA of its major release
  if (driver == 0 || driver / kMajor >= built_cuda / kMajor) return std::nullopt;
  return fmt::format(
      "the NVIDIA driver runs CUDA up to {}, but this build is for {}.\nUpdate the driver, or build against a LibTorch for its CUDA. To do without the GPU, set MODEL.DEVICE to cpu.",
      cuda_version_text(driver), cuda_version_text(built_cuda));
}

bool cpu_has_bfloat16() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::optional<std::string> code_problem(c10::Device device) {
  const char* fix = "Use a LibTorch that supports this GPU.";
  try {
    const Tensor box = at::ones({1, 4}, device);
    box.sum().item();
    fix =
        "Add its compute capability, which collect_env shows, to TORCH_CUDA_ARCH_LIST; then delete build/cuda and build again.";
    decode_boxes(box, box, std::array{1., 1., 1., 1.}).sum().item();
    return std::nullopt;
  } catch (const c10::Error& error) {
    const std::string reason = error.msg().substr(0, error.msg().find('\n'));
    const bool lacks_code =
        reason.find("kernel image") != std::string::npos || reason.find("PTX") != std::string::npos;
    if (lacks_code)
      return fmt::format("this build has no code for {} ({}).\n{}", device.str(), reason, fix);
    return fmt::format(
        "{} cannot be used ({}).\nSee with nvidia-smi whether it is healthy and free.",
        device.str(), reason);
  }
}

}  // namespace goshawk::ops
