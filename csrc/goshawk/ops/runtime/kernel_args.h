#pragma once

// The arguments of every device kernel, as raw pointers and sizes. It includes no LibTorch.

#include <variant>

#include "goshawk/ops/attention/deformable_attention_args.h"
#include "goshawk/ops/boxes/anchors_args.h"
#include "goshawk/ops/boxes/decode_boxes_args.h"
#include "goshawk/ops/boxes/encode_boxes_args.h"
#include "goshawk/ops/boxes/match_args.h"
#include "goshawk/ops/boxes/nms_args.h"
#include "goshawk/ops/boxes/overlaps_args.h"
#include "goshawk/ops/boxes/sample_args.h"
#include "goshawk/ops/conv/deformed_patches_args.h"
#include "goshawk/ops/conv/epilogue_args.h"
#include "goshawk/ops/conv/patches_args.h"
#include "goshawk/ops/losses/bit_histogram_args.h"
#include "goshawk/ops/losses/focal_loss_args.h"
#include "goshawk/ops/norm/frozen_norm_args.h"
#include "goshawk/ops/norm/norm_args.h"
#include "goshawk/ops/roi/mask_targets_args.h"
#include "goshawk/ops/roi/roi_align_args.h"
#include "goshawk/ops/runtime/normalize_args.h"
#include "goshawk/ops/runtime/optimizer_step_args.h"

namespace goshawk::ops {

using KernelArgs =
    std::variant<AnchorArgs, AttentionArgs, BiasGradientArgs, BitHistogramArgs, BoxProbabilityArgs,
                 DecodeArgs, DecodeBestArgs, DeformArgs, EncodeArgs, EpilogueArgs, FocalArgs,
                 FoldNormArgs, FpnLevelArgs, MaskTargetArgs, MatchArgs, NmsArgs, NormArgs,
                 NormalizeArgs, PatchArgs, RoiAlignArgs, SampleKeyArgs, SampleSlotArgs, StepArgs,
                 TopOverlapArgs>;

}  // namespace goshawk::ops
