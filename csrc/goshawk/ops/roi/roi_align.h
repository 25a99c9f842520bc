#pragma once

#include <vector>

#include "goshawk/base/conventions.h"
#include "goshawk/structures/boxes.h"

namespace goshawk::ops {

struct RoiAlignOptions {
  /// 1/stride of each level to pool from; each is half the one before.
  std::vector<double> scales;
  int resolution = 7;
  /// Samples along each side of a bin; 0 takes one per feature cell.
  int sampling_ratio = 2;
  Conventions conventions{};

  /// Whether the middle of cell i is at i + ½, and not at i.
  bool aligned() const { return conventions == Conventions::kDetectron2; }
};

/// Pools each RoI from the level that suits its size. `levels` are [N, C, H, W], finest first, and
/// those past the last scale are not read. Returns [R, C, resolution, resolution], channels last.
/// The gradient flows to the levels only. Any corners are safe: what lies outside or is NaN reads
/// 0. The levels may be float16 or bfloat16 too. On a GPU the gradient's last bits vary from run to
/// run, unless LibTorch is set to deterministic algorithms.
Tensor roi_align(at::TensorList levels, const Rois& rois, const RoiAlignOptions& options);

/// The same in plain ATen: the oracle, and the path of devices and types that have no kernel.
Tensor roi_align_plain(at::TensorList levels, const Rois& rois, const RoiAlignOptions& options);

/// The same in a recording, with ONNX's operator for each level.
Tensor roi_align_in_onnx(at::TensorList levels, const Rois& rois, const RoiAlignOptions& options);

/// [R] int64: the index into `scales` of the level for each of `corners` [R, 4].
Tensor fpn_levels(const Tensor& corners, const std::vector<double>& scales);

}  // namespace goshawk::ops
