#include "goshawk/weights/assign.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

TEST(MovedLayers, APlainResNetFillsRes5HeadsAndDeformableFilters) {
  for (const std::string prefix : {"", "backbone.body."}) {
    for (const int heads : {0, 2}) {
      Parameters parameters(at::kCPU, 0);
      std::vector<std::string> names = {
          "backbone.body.layer3.0.conv1.weight", "backbone.body.layer3.0.conv2.offset.weight",
          "backbone.body.layer3.0.conv2.conv.weight",
          "roi_heads.box.feature_extractor.head.layer4.0.conv1.weight",
          "roi_heads.mask.feature_extractor.head.layer4.0.conv1.weight"};
      names.resize(3 + heads);
      for (const std::string& name : names) Scope(parameters).learned(name, {1}, Init::constant(0));
      assign_weights(parameters,
                     {{prefix + "layer3.0.conv1.weight", floats({1})},
                      {prefix + "layer3.0.conv2.weight", floats({2})},
                      {prefix + "layer4.0.conv1.weight", floats({3})}},
                     WeightUse::kStartingPoint, "file");
      EXPECT_TRUE(
          close(at::cat(parameters.values()), floats({1, 0, 2, 3, 3}).slice(0, 0, 3 + heads)));
    }
  }
}

}  // namespace
}  // namespace goshawk::test
