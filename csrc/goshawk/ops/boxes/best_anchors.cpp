#include "goshawk/ops/boxes/best_anchors.h"

#include "goshawk/ops/boxes/boxes.h"
#include "goshawk/ops/boxes/decode_boxes.h"
#include "goshawk/ops/boxes/nms.h"
#include "goshawk/ops/boxes/top_scores.h"
#include "goshawk/ops/runtime/accelerator.h"

namespace goshawk::ops {
namespace {

/// The scores and the indices of a level's best anchors.
std::tuple<Tensor, Tensor> best_of(const AnchorLevel& level, const SymInt& slots) {
  return top_scores(level.scores, slots.min(length_of(level.anchors, 0)));
}

ScoredBoxes decode_plain(std::span<const AnchorLevel> levels, const Tensor& sizes,
                         const SymInt& slots, const BestAnchorOptions& options) {
  std::vector<Tensor> scores;
  std::vector<Tensor> deltas;
  std::vector<Tensor> references;
  for (const AnchorLevel& level : levels) {
    const auto [best, indices] = best_of(level, slots);
    const SymInt lack = slots - length_of(best, 1);
    const Tensor padded = at::constant_pad_nd_symint(indices, {0, lack});
    scores.push_back(at::constant_pad_nd_symint(best, {0, lack}, kAbsent));
    deltas.push_back(gather_boxes(level.deltas, padded));
    references.push_back(gather_boxes(level.anchors.unsqueeze(0), padded));
  }
  const Tensor boxes = clip_boxes(
      decode_boxes(at::stack(deltas, 1), at::stack(references, 1), options.coder_weights), sizes,
      options.conventions);
  return {
      .boxes = boxes,
      .scores = at::stack(scores, 1).masked_fill_(~has_sides_of(boxes, options.min_size), kAbsent)};
}

ScoredBoxes decode_on_device(std::span<const AnchorLevel> levels, const Tensor& sizes,
                             int64_t slots, const BestAnchorOptions& options) {
  ScoredBoxes found{
      .boxes = at::empty({sizes.size(0), std::ssize(levels), slots, 4}, sizes.options()),
      .scores = at::empty({sizes.size(0), std::ssize(levels), slots}, sizes.options())};
  DecodeBestArgs args{.sizes = sizes.const_data_ptr<float>(),
                      .corners = found.boxes.data_ptr<float>(),
                      .scores = found.scores.data_ptr<float>(),
                      .images = sizes.size(0),
                      .slots = slots,
                      .far_edge = far_edge(options.conventions),
                      .least_side = static_cast<float>(std::max(options.min_size, kEmptySide))};
  std::ranges::copy(options.coder_weights.first(4), args.weights);
  std::vector<Tensor> held;  // until the launch
  const auto dense = [&](const Tensor& tensor) { return held.emplace_back(tensor.contiguous()); };
  for (const AnchorLevel& level : levels) {
    const auto [best, indices] = best_of(level, slots);
    args.levels[args.level_count++] = {.best = dense(best).const_data_ptr<float>(),
                                       .indices = dense(indices).const_data_ptr<int64_t>(),
                                       .deltas = dense(level.deltas).const_data_ptr<float>(),
                                       .references = dense(level.anchors).const_data_ptr<float>(),
                                       .count = best.size(1),
                                       .anchors = level.anchors.size(0)};
  }
  launch(args, {sizes, held.front()});
  return found;
}

}  // namespace

ScoredBoxes best_anchors(std::span<const AnchorLevel> levels, const Tensor& sizes,
                         const BestAnchorOptions& options) {
  const SymInt slots = length_of(levels.front().anchors, 0).min(options.per_level);
  if (!is_accelerated(levels.front().deltas) || levels.size() > DecodeBestArgs::kMaxLevels)
    return decode_plain(levels, sizes, slots, options);
  return decode_on_device(levels, sizes.contiguous(), slots.expect_int(), options);
}

}  // namespace goshawk::ops
