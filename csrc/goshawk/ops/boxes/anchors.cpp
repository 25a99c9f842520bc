#include "goshawk/ops/boxes/anchors.h"

#include "goshawk/ops/runtime/accelerator.h"

namespace goshawk::ops {
namespace {

Tensor lay_plain(const AnchorGrid& grid) {
  const auto steps = [&](const SymInt& cells, const SymInt& stride) {
    return at::arange(0, cells * stride, stride, grid.cell.options());
  };
  const Tensor x = steps(grid.width, grid.stride_x).expand_symint({grid.height, grid.width});
  const Tensor y = steps(grid.height, grid.stride_y).unsqueeze(1).expand_as(x);
  return (at::stack({x, y, x, y}, 2).view({-1, 1, 4}) + grid.cell).view({-1, 4});
}

}  // namespace

std::vector<Tensor> lay_anchors(std::span<const AnchorGrid> grids) {
  const Tensor& first = grids.front().cell;
  std::vector<Tensor> anchors;
  if (!is_accelerated(first) || grids.size() > AnchorArgs::kMaxLevels) {
    std::ranges::transform(grids, std::back_inserter(anchors), lay_plain);
    return anchors;
  }
  AnchorArgs args{.per_cell = static_cast<int>(first.size(0))};
  for (const auto& [cell, height, width, stride_y, stride_x] : grids) {
    TORCH_CHECK(cell.sizes() == first.sizes() && cell.is_contiguous(), "lay_anchors: cells of ",
                cell.sizes(), " and ", first.sizes());
    const auto plain = [](const SymInt& number) { return static_cast<int>(number.expect_int()); };
    anchors.push_back(at::empty({cell.size(0) * plain(height) * plain(width), 4}, cell.options()));
    args.levels[args.level_count++] = {.cell = cell.const_data_ptr<float>(),
                                       .corners = anchors.back().data_ptr<float>(),
                                       .height = plain(height),
                                       .width = plain(width),
                                       .stride_y = plain(stride_y),
                                       .stride_x = plain(stride_x)};
  }
  launch(args, {first});
  return anchors;
}

}  // namespace goshawk::ops
