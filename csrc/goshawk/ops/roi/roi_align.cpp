#include "goshawk/ops/roi/roi_align.h"

#include <torch/csrc/autograd/custom_function.h>

#include <cmath>

#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/ops/roi/gradient_pyramid.h"
#include "goshawk/ops/roi/roi_align_args.h"
#include "goshawk/ops/runtime/accelerator.h"
#include "goshawk/ops/runtime/cpu_allocator.h"
#include "goshawk/ops/runtime/floats_of.h"

namespace goshawk::ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

/// What both passes need to know about a call.
struct Call : torch::CustomClassHolder {
  Tensor corners;
  Tensor image_of;
  Tensor level_of;
  RoiAlignOptions options;
  std::vector<std::vector<int64_t>> level_shapes;
  c10::intrusive_ptr<GradientPyramid> shared;  // or null

  RoiAlignArgs args_for(const variable_list& levels, const Tensor& pooled) const {
    RoiAlignArgs args{.corners = corners.const_data_ptr<float>(),
                      .image_of = image_of.const_data_ptr<int64_t>(),
                      .level_of = level_of.const_data_ptr<int64_t>(),
                      .pooled = pooled.data_ptr(),
                      .rois = corners.size(0),
                      .images = levels.front().size(0),
                      .channels = pooled.size(1),
                      .bins = options.resolution,
                      .sampling_ratio = options.sampling_ratio,
                      .element = element_of(pooled),
                      .aligned = options.aligned()};
    for (size_t i = 0; i < levels.size(); ++i) {
      args.levels[i] = {.data = levels[i].data_ptr(),
                        .height = static_cast<int>(levels[i].size(2)),
                        .width = static_cast<int>(levels[i].size(3)),
                        .scale = static_cast<float>(options.scales[i])};
    }
    return args;
  }

  /// The levels' gradients in float32, given that of the result; undefined if they are `shared`.
  variable_list level_gradients(const Tensor& pooled) const {
    if (shared) {
      variable_list sums = shared->sums();
      sums.resize(level_shapes.size());
      RoiAlignArgs args = args_for(sums, pooled);
      args.backward = true;
      launch(args, {pooled});
      return variable_list(sums.size());
    }
    const bool in_fixed_point =
        !pooled.is_cpu() && pooled.numel() > 0 && at::globalContext().deterministicAlgorithms();
    variable_list levels;
    for (const auto& shape : level_shapes)
      levels.push_back(at::empty(shape,
                                 pooled.options().dtype(in_fixed_point ? at::kLong : at::kFloat),
                                 kChannelsLast)
                           .zero_());
    RoiAlignArgs args = args_for(levels, pooled);
    args.backward = true;
    if (pooled.is_cpu()) {
      roi_align_backward_cpu(args);
    } else if (in_fixed_point) {
      // If it is not finite, then neither is any gradient.
      const Tensor largest = pooled.abs().amax().to(at::kFloat).clamp_min(1e-20);
      args.largest = largest.const_data_ptr<float>();
      launch(args, {pooled});
      for (Tensor& level : levels) level = level * (largest / RoiAlignArgs::kFixedPoint);
    } else {
      launch(args, {pooled});
    }
    return levels;
  }
};

struct RoiAlign : torch::autograd::Function<RoiAlign> {
  static Tensor forward(AutogradContext* context, at::TensorList inputs,
                        const c10::intrusive_ptr<Call>& call) {
    context->saved_data["call"] = c10::IValue::make_capsule(call);
    variable_list levels;
    for (const Tensor& level : inputs) levels.push_back(level.contiguous(kChannelsLast));
    const int64_t side = call->options.resolution;
    const std::array shape = {call->corners.size(0), levels.front().size(1), side, side};
    Tensor pooled = is_cpu_float(levels.front())
                        ? pooled_floats(shape, kChannelsLast)
                        : at::empty(shape, levels.front().options(), kChannelsLast);
    if (pooled.is_cpu()) {
      roi_align_forward_cpu(call->args_for(levels, pooled));
    } else {
      launch(call->args_for(levels, pooled), {pooled});
    }
    return pooled;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto call =
        c10::static_intrusive_pointer_cast<Call>(context->saved_data["call"].toCapsule());
    const Tensor pooled = gradients.front().contiguous(kChannelsLast);
    variable_list levels = call->level_gradients(pooled);
    levels.emplace_back();  // for `call`
    return levels;
  }
};

}  // namespace

Tensor fpn_levels(const Tensor& corners, const std::vector<double>& scales) {
  const double finest = std::round(-std::log2(scales.front()));
  if (is_accelerated(corners)) {
    const Tensor dense = corners.contiguous();
    Tensor levels = at::empty({corners.size(0)}, corners.options().dtype(at::kLong));
    launch(FpnLevelArgs{.corners = dense.const_data_ptr<float>(),
                        .level_of = levels.data_ptr<int64_t>(),
                        .rois = corners.size(0),
                        .finest = static_cast<float>(finest),
                        .levels = static_cast<int>(scales.size())},
           {dense});
    return levels;
  }
  const Tensor ratio = areas_of(box_sides(corners)).sqrt() / FpnLevelArgs::kCanonicalSide;
  const Tensor level =
      (FpnLevelArgs::kCanonicalLevel + (ratio + FpnLevelArgs::kEpsilon).log2()).floor();
  return (level - finest).nan_to_num(0).clamp(0, std::ssize(scales) - 1).to(at::kLong);
}

Tensor roi_align(at::TensorList levels, const Rois& rois, const RoiAlignOptions& options) {
  const size_t used = options.scales.size();
  TORCH_CHECK(used >= 1 && used <= levels.size() && used <= RoiAlignArgs::kMaxLevels,
              "roi_align: ", used, " scales do not fit ", levels.size(), " levels");
  const Tensor& finest = levels.front();
  if (is_recording()) return roi_align_in_onnx(levels, rois, options);
  if (!has_kernels(finest.device()) || finest.scalar_type() == at::kDouble)
    return roi_align_plain(levels, rois, options);
  if (finest.is_cpu() && finest.scalar_type() != at::kFloat) {
    variable_list widened;
    for (const Tensor& level : levels.slice(0, used)) widened.push_back(level.to(at::kFloat));
    return roi_align(widened, rois, options).to(finest.scalar_type());
  }
  TORCH_CHECK(rois.corners.dim() == 2 && rois.corners.size(1) == 4 &&
                  rois.images.numel() == rois.corners.size(0),
              "roi_align: corners ", rois.corners.sizes(), " do not fit images ",
              rois.images.sizes());
  TORCH_CHECK(rois.corners.device() == finest.device() && rois.images.device() == finest.device(),
              "roi_align: the RoIs are not on ", finest.device());

  const auto call = c10::make_intrusive<Call>();
  call->corners = framework_corners(rois.corners.detach(), options.conventions).contiguous();
  call->image_of = rois.images.clamp(0, finest.size(0) - 1).contiguous();
  call->level_of = fpn_levels(rois.corners.detach(), options.scales);
  call->options = options;
  call->shared = SharedGradient::of(levels.slice(0, used));
  for (const Tensor& level : levels.slice(0, used)) {
    TORCH_CHECK(level.dim() == 4 && level.options().type_equal(finest.options()) &&
                    level.sizes().slice(0, 2) == finest.sizes().slice(0, 2),
                "roi_align: a level of ", level.sizes(), " does not fit one of ", finest.sizes());
    call->level_shapes.push_back(level.sizes().vec());
  }
  return RoiAlign::apply(levels.slice(0, used), call);
}

}  // namespace goshawk::ops
