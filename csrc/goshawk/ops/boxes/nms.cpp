#include "goshawk/ops/boxes/nms.h"

#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/ops/boxes/nms_args.h"
#include "goshawk/ops/runtime/accelerator.h"

namespace goshawk::ops {
namespace {

Tensor scan_plain(const Boxes& sorted, const NmsOptions& options) {
  Tensor keep = sorted.present();
  const int64_t capacity = keep.size(1);
  for (int64_t i = 0; i + 1 < capacity; ++i) {
    const Tensor ious =
        box_iou(sorted.corners.narrow(1, i, 1), sorted.corners.slice(1, i + 1)).squeeze(1);
    Tensor suppressed = (ious > static_cast<float>(options.threshold)) & keep.narrow(1, i, 1);
    if (options.groups.defined())
      suppressed &= options.groups.slice(1, i + 1) == options.groups.narrow(1, i, 1);
    keep.slice(1, i + 1).masked_fill_(suppressed, false);
  }
  return keep & (keep.cumsum(1) <= options.limit);
}

Tensor scan_with_kernel(const Boxes& sorted, const NmsOptions& options) {
  Tensor keep =
      at::zeros(sorted.corners.sizes().slice(0, 2), sorted.corners.options().dtype(at::kBool));
  NmsArgs args{
      .corners = sorted.corners.const_data_ptr<float>(),
      .counts = sorted.counts.const_data_ptr<int64_t>(),
      .groups = options.groups.defined() ? options.groups.const_data_ptr<int64_t>() : nullptr,
      .keep = keep.data_ptr<bool>(),
      .rows = keep.size(0),
      .capacity = keep.size(1),
      .limit = options.limit,
      .threshold = static_cast<float>(options.threshold)};
  if (keep.is_cpu()) {
    nms_cpu(args);
    return keep;
  }
  const Tensor workspace = at::empty(
      {args.rows, args.capacity + 1, NmsArgs::tiles_of(args.capacity)}, sorted.counts.options());
  args.workspace = static_cast<uint64_t*>(workspace.data_ptr());
  launch(args, {sorted.corners, sorted.counts, options.groups});
  return keep;
}

/// Sorts each row, has `scan` pick the survivors, and undoes the sort.
Tensor suppress(const Tensor& corners, const Tensor& scores, NmsOptions options,
                Tensor (*scan)(const Boxes&, const NmsOptions&)) {
  TORCH_CHECK(corners.dim() >= 2 && corners.size(-1) == 4 &&
                  corners.sizes().slice(0, corners.dim() - 1) == scores.sizes(),
              "nms: corners ", corners.sizes(), " do not fit scores ", scores.sizes());
  if (scores.numel() == 0) return at::zeros_like(scores, at::kBool);
  const Tensor rows = corners.detach().reshape({-1, scores.size(-1), 4}).to(at::kFloat);
  const Tensor row_scores = scores.detach().reshape({-1, scores.size(-1)});
  const Tensor present = row_scores.isfinite() & rows.sum(2).isfinite();
  Tensor order =
      row_scores.masked_fill(~present, kAbsent).argsort(/*stable=*/true, 1, /*descending=*/true);
  if (options.groups.defined()) {
    constexpr int64_t kLast = std::numeric_limits<int64_t>::max();
    TORCH_CHECK(options.groups.sizes() == scores.sizes() && options.limit == kLast, "nms: groups ",
                options.groups.sizes(), " need scores of their shape, and no limit");
    const Tensor groups = options.groups.reshape(present.sizes()).masked_fill(~present, kLast);
    const auto [sorted, by_group] =
        groups.gather(1, order).sort(/*stable=*/true, 1, /*descending=*/false);
    options.groups = sorted.contiguous();
    order = order.gather(1, by_group);
  }
  const Tensor keep =
      scan({.corners = gather_boxes(rows, order).contiguous(), .counts = present.sum(1)}, options);
  return at::empty_like(keep).scatter_(1, order, keep).view(scores.sizes());
}

/// ONNX's operator lists the survivors. Its classes are our groups.
Tensor suppress_in_onnx(const Tensor& corners, const Tensor& scores, const NmsOptions& options) {
  Recorder& recorder = *Recorder::active();
  const SymInt capacity = length_of(scores, -1);
  const Tensor rows = scores.reshape_symint({-1, 1, capacity});
  Tensor by_group = rows;
  if (options.groups.defined() && options.groups.stride(-1) != 0) {  // or a row has one group
    const Tensor groups = at::arange(recorder.labels()).unsqueeze(1);
    by_group = at::where(options.groups.view_as(rows) == groups, rows, kAbsent);
  }
  constexpr int64_t kNoLimit = 1 << 20;
  const Tensor survivors = recorder.add_node(
      "NonMaxSuppression",
      {corners.reshape_symint({-1, capacity, 4}) + at::tensor({0.F, 0.F, kPixel, kPixel}), by_group,
       at::tensor(std::min(options.limit, kNoLimit)),
       at::tensor(static_cast<float>(options.threshold)), at::tensor(-1e30F)},
      {}, at::zeros({1, 3}, at::kLong));
  // Some runtimes pad that list with -1, which goes to a place in front.
  const Tensor places =
      (survivors.select(1, 0) * capacity + survivors.select(1, 2) + 1).clamp_min(0);
  const Tensor marks =
      at::zeros_symint({length_of(rows, 0) * capacity + 1}, at::kLong).scatter(0, places, places);
  return marks.slice(0, 1).view_as(scores) > 0;
}

}  // namespace

Tensor nms(const Tensor& corners, const Tensor& scores, const NmsOptions& options) {
  if (is_recording()) return suppress_in_onnx(corners, scores, options);
  return suppress(corners, scores, options,
                  has_kernels(scores.device()) ? scan_with_kernel : scan_plain);
}

Tensor nms_plain(const Tensor& corners, const Tensor& scores, const NmsOptions& options) {
  return suppress(corners, scores, options, scan_plain);
}

}  // namespace goshawk::ops
