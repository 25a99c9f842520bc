// tests/peers/compare_onnx.py runs the exported files.

#include "goshawk/base/error.h"
#include "goshawk/base/random.h"
#include "goshawk/export/graph_recorder.h"
#include "goshawk/export/preprocessing.h"
#include "goshawk/families/load_config.h"
#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

/// The message of the error that recording `layer` ends with.
std::string refusal_of(const std::function<at::Tensor(const at::Tensor&)>& layer) {
  const at::Tensor input = at::ones({2, 3});
  Graph graph{.input = {.name = "images", .value = "images"}};
  try {
    const GraphRecorder recorder(graph, input, /*is_static=*/false, 1);
    return recorder.value_of(layer(input));
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(OnnxRecording, NamesAnOpThatHasNoForm) {
  EXPECT_THAT(refusal_of([](const at::Tensor& input) { return input.relu().digamma(); }),
              Mentions("aten::digamma", "no ONNX form"));
}

TEST(OnnxRecording, RefusesAWriteThatTheGraphWouldMiss) {
  EXPECT_THAT(refusal_of([](const at::Tensor& input) {
                at::Tensor doubled = input * 2;
                doubled.select(0, 0).add_(1);
                return doubled;
              }),
              Mentions("writes into a view"));
}

TEST(OnnxRecording, ResizesToTheSizesOfTheLoader) {
  Random random(0);
  for (const auto& [key, value] : {std::pair("MODEL.CONVENTIONS", "maskrcnn-benchmark"),
                                   {"MODEL.CONVENTIONS", "detectron2"},
                                   {"MODEL.CONVENTIONS", "torchvision"},
                                   {"INPUT.RESIZE", "transformers"}}) {
    const InputOptions input = default_config(std::vector<std::string>{key, value}).input;
    for (int turn = 0; turn < 3000; ++turn) {
      const auto side = [&](int most) { return 1 + static_cast<int>(random.below(most)); };
      // Simple proportions give whole products, where rounding decides.
      const cv::Size size = turn % 2 == 0 ? cv::Size(side(6000), side(6000))
                                          : cv::Size(side(5), side(5)) * side(1500);
      const cv::Size expected = TestTransforms(input, 1).canvas_of(size);
      const at::Tensor sides =
          resized_sides(at::tensor({size.height, size.width}, at::kLong), input);
      ASSERT_EQ(cv::Size(sides[1].item<int>(), sides[0].item<int>()), expected) << value << size;
    }
  }
}

}  // namespace
}  // namespace goshawk::test
