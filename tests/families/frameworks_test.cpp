// tests/peers checks whole detectors against the frameworks themselves.

#include "goshawk/families/frameworks/export_detector.h"
#include "goshawk/families/rcnn/weights.h"
#include "goshawk/families/retinanet/weights.h"
#include "goshawk/families/weights.h"
#include "goshawk/weights/formats/torch_file.h"
#include "goshawk/weights/formats/weight_file.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

NamedTensors reference(const std::string& name) {
  NamedTensors tensors =
      read_weight_file(source_path("tests/fixtures/reference/" + name + "/model.pth")).tensors;
  std::erase_if(tensors,
                [](const auto& entry) { return entry.first.find("anchor") != std::string::npos; });
  return tensors;
}

TEST(Frameworks, AnExportedDetectorComesBackThroughAFile) {
  const Scratch scratch;
  for (const auto& [model, heads] :
       {std::pair("mask_fpn", &rcnn_weights()), {"retinanet", &retinanet_weights()}}) {
    for (const Conventions framework : {Conventions::kDetectron2, Conventions::kTorchvision}) {
      const NamedTensors own = reference(model);
      write_torch_file(scratch / "model.pth", export_tensors(own, framework, *heads), "model");
      const auto [tensors, settings, classes] =
          import_weights(read_weight_file(scratch / "model.pth").tensors, scratch / "model.pth");
      EXPECT_THAT(
          settings_text(settings),
          Mentions("CONV_BODY: R-50-FPN", "CONVENTIONS: " + std::string(name_of(framework))));
      ASSERT_EQ(tensors.size(), own.size());
      for (const auto& [name, tensor] : own) {
        // detectron2 has no box or mask for the background.
        const bool by_object = name.find("predictor.bbox_pred") != std::string::npos ||
                               name.find("mask_fcn_logits") != std::string::npos;
        const int64_t first = by_object ? tensor.size(0) / labels_in(own).value_or(1) : 0;
        EXPECT_TRUE(at::equal(tensors.at(name).slice(0, first), tensor.slice(0, first))) << name;
      }
    }
  }
}

TEST(Frameworks, TorchvisionsFormerNamesAreRead) {
  NamedTensors former;
  for (const auto& [name, tensor] :
       export_tensors(reference("faster_fpn"), Conventions::kTorchvision, rcnn_weights())) {
    std::string renamed = name;
    if (name.starts_with("rpn.head.conv.")) renamed.erase(13, 4);
    if (name.find("_blocks.") != std::string::npos) renamed.erase(name.rfind('.') - 2, 2);
    former[renamed] = tensor;
  }
  ASSERT_TRUE(former.contains("backbone.fpn.inner_blocks.3.bias") &&
              former.contains("rpn.head.conv.bias"));
  EXPECT_EQ(import_weights(former, "old.pth").tensors.size(), former.size());
}

TEST(Frameworks, AnotherKindOfDetectorIsRefused) {
  NamedTensors external =
      export_tensors(reference("faster_fpn"), Conventions::kDetectron2, rcnn_weights());
  external["roi_heads.box_head.0.fc1.weight"] = at::ones({1});
  EXPECT_THAT(error_of([&] { import_weights(external, "cascade.pkl"); }),
              Mentions("cascade.pkl is a detectron2 model", "box_head.0"));
}

TEST(Frameworks, TheStemsVarianceTellsABackbonesPixelScale) {
  const auto settings = [](float variance) {
    return import_weights({{"conv1.weight", at::full({2, 3, 7, 7}, 0.1)},
                           {"bn1.running_var", at::full({2}, variance)}},
                          "resnet.pth")
        .settings;
  };
  EXPECT_EQ(settings(5).at("INPUT.TO_BGR255"), "False");
  EXPECT_TRUE(settings(5 * 57 * 57).empty());
  EXPECT_TRUE(settings(1).empty());  // Caffe2's
}

}  // namespace
}  // namespace goshawk::test
