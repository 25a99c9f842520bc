#include "goshawk/weights/bisenet_settings.h"

#include <fmt/format.h>
#include "goshawk/base/log.h"
#include "goshawk/weights/class_rows.h"

namespace goshawk {
namespace {

/// The mean and the deviation.
std::pair<const char*, const char*> pixel_scale_for(int classes) {
  if (classes == 19) return {"0.3257, 0.3690, 0.3223", "0.2112, 0.2148, 0.2115"};
  if (classes == 171)
    return {"0.46962251, 0.4464104, 0.40718787", "0.27469736, 0.27012361, 0.28515933"};
  if (classes == 150)
    return {"0.49343230, 0.46819794, 0.43106043", "0.25680755, 0.25506608, 0.27422913"};
  log::warn(
      "The weights state no pixel scale. Unless INPUT.PIXEL_MEAN and PIXEL_STD are set, it is the 0.4 and 0.2 that the original code has for own data.");
  return {"0.4, 0.4, 0.4", "0.2, 0.2, 0.2"};
}

}  // namespace

bool is_bisenet(const NamedTensors& tensors) {
  return tensors.contains("segment.S1S2.conv.conv.weight");
}

std::string bisenet_settings(const NamedTensors& tensors) {
  const std::optional<int> labels = outputs_of(tensors);
  if (!labels) return {};
  const auto [mean, deviation] = pixel_scale_for(*labels - 1);
  return fmt::format(
      "MODEL.BACKBONE.CONV_BODY: BiSeNetV2\nINPUT.TO_BGR255: False\nINPUT.PIXEL_MEAN: [{}]\nINPUT.PIXEL_STD: [{}]\n",
      mean, deviation);
}

}  // namespace goshawk
