#include "goshawk/families/detr/rf_detr/projector.h"

namespace goshawk {
namespace {

constexpr int64_t kBottlenecks = 3;
constexpr double kEpsilon = 1e-6;

}  // namespace

Projector::Layer::Layer(const Scope& scope, int64_t in, int64_t out, int64_t kernel)
    : conv(scope / "conv", {.in = in,
                            .out = out,
                            .kernel = kernel,
                            .init = Init::uniform_fan_in(1),
                            .has_bias = false}),
      norm(scope / "bn", out, kEpsilon) {}

Tensor Projector::Layer::operator()(const Tensor& map) const {
  return at::silu(norm(conv(map).permute({0, 2, 3, 1})))
      .to(map.scalar_type())
      .permute({0, 3, 1, 2});
}

Projector::Projector(const Scope& scope, int64_t in, int64_t out)
    : first_(scope / 0 / "cv1", in, out, 1),
      last_(scope / 0 / "cv2", (2 + kBottlenecks) * out / 2, out, 1),
      norm_(scope / 1, out, kEpsilon) {
  for (int64_t i = 0; i < kBottlenecks; ++i) {
    const Scope own = scope / 0 / "m" / i;
    bottlenecks_.push_back(
        {Layer(own / "cv1", out / 2, out / 2, 3), Layer(own / "cv2", out / 2, out / 2, 3)});
  }
}

Tensor Projector::operator()(const Features& maps) const {
  Features parts = first_(at::cat(maps, 1)).chunk(2, 1);
  for (Tensor& part : parts) part = part.contiguous(at::MemoryFormat::ChannelsLast);
  for (const auto& [one, other] : bottlenecks_) parts.push_back(other(one(parts.back())));
  return norm_(last_(at::cat(parts, 1)).permute({0, 2, 3, 1}));
}

}  // namespace goshawk
