// tests/peers/compare_onnx.py runs the exported files.

#include "goshawk/base/error.h"
#include "goshawk/export/graph_recorder.h"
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

}  // namespace
}  // namespace goshawk::test
