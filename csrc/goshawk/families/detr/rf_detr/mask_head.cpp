#include "goshawk/families/detr/rf_detr/mask_head.h"

namespace goshawk {
namespace {

constexpr Init kInit{.kind = Init::Kind::kUniformFanIn, .value = 1};

/// On a map [N, H, W, C].
Tensor convolve(const Conv& conv, const Tensor& map) {
  return conv(map.permute({0, 3, 1, 2})).permute({0, 2, 3, 1});
}

}  // namespace

QueryMaskHead::QueryMaskHead(const Scope& scope, int64_t width, int64_t blocks,
                             at::ScalarType precision)
    : precision_(precision),
      pixel_projection_(scope / "spatial_features_proj",
                        {.in = width, .out = width, .init = kInit}),
      query_norm_(scope / "query_features_block" / "norm_in", width),
      expand_(scope / "query_features_block" / "layers" / 0, width, 4 * width, kInit),
      contract_(scope / "query_features_block" / "layers" / 2, 4 * width, width, kInit),
      query_projection_(scope / "query_features_proj", width, width, kInit),
      bias_(scope.bias(1)) {
  for (int64_t i = 0; i < blocks; ++i) {
    const Scope own = scope / "blocks" / i;
    blocks_.push_back({.depthwise = {own / "dwconv",
                                     {.in = width,
                                      .out = width,
                                      .kernel = 3,
                                      .geometry = {.groups = width},
                                      .init = kInit}},
                       .norm = {own / "norm", width, 1e-6},
                       .pointwise = {own / "pwconv1", width, width, kInit}});
  }
}

Tensor QueryMaskHead::enlarged(const Tensor& map, int64_t side) const {
  return resize_map(map, side, side, Interpolation::kBilinear).to(precision_);
}

Tensor QueryMaskHead::refined(const Tensor& pixels, size_t block) const {
  const auto& [depthwise, norm, pointwise] = blocks_[block];
  return pixels + at::gelu(pointwise(norm(convolve(depthwise, pixels)).to(precision_)));
}

MaskVectors QueryMaskHead::vectors(const Tensor& pixels, const Tensor& queries) const {
  const Tensor change = contract_(at::gelu(expand_(query_norm_(queries).to(precision_))));
  return {.pixels = convolve(pixel_projection_, pixels),
          .queries = query_projection_(queries + change),
          .bias = bias_};
}

}  // namespace goshawk
