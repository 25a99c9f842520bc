#pragma once

#include <cuda_runtime_api.h>

#include "goshawk/ops/runtime/kernel_args.h"

// Each launcher queues its kernels on `stream` of the current device and returns the launch's
// status. None waits for the device, no kernel asserts, and an empty input launches nothing.

namespace goshawk::ops::cuda {

cudaError_t launch(const AnchorArgs& args, cudaStream_t stream);
cudaError_t launch(const AttentionArgs& args, cudaStream_t stream);
cudaError_t launch(const BiasGradientArgs& args, cudaStream_t stream);
cudaError_t launch(const BitHistogramArgs& args, cudaStream_t stream);
cudaError_t launch(const BoxProbabilityArgs& args, cudaStream_t stream);
cudaError_t launch(const DecodeArgs& args, cudaStream_t stream);
cudaError_t launch(const DecodeBestArgs& args, cudaStream_t stream);
cudaError_t launch(const DeformArgs& args, cudaStream_t stream);
cudaError_t launch(const EncodeArgs& args, cudaStream_t stream);
cudaError_t launch(const EpilogueArgs& args, cudaStream_t stream);
cudaError_t launch(const FocalArgs& args, cudaStream_t stream);
cudaError_t launch(const FoldNormArgs& args, cudaStream_t stream);
cudaError_t launch(const FpnLevelArgs& args, cudaStream_t stream);
cudaError_t launch(const MaskTargetArgs& args, cudaStream_t stream);
cudaError_t launch(const MatchArgs& args, cudaStream_t stream);
cudaError_t launch(const NmsArgs& args, cudaStream_t stream);
cudaError_t launch(const NormArgs& args, cudaStream_t stream);
cudaError_t launch(const NormalizeArgs& args, cudaStream_t stream);
cudaError_t launch(const PatchArgs& args, cudaStream_t stream);
cudaError_t launch(const RoiAlignArgs& args, cudaStream_t stream);
cudaError_t launch(const SampleKeyArgs& args, cudaStream_t stream);
cudaError_t launch(const SampleSlotArgs& args, cudaStream_t stream);
cudaError_t launch(const StepArgs& args, cudaStream_t stream);
cudaError_t launch(const TopOverlapArgs& args, cudaStream_t stream);

inline cudaError_t launch_any(const KernelArgs& args, cudaStream_t stream) {
  return std::visit([&](const auto& kind) { return launch(kind, stream); }, args);
}

}  // namespace goshawk::ops::cuda
