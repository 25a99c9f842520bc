#include "goshawk/families/rcnn/roi_heads/box_head.h"

#include "goshawk/families/rcnn/roi_heads/box_extractor.h"
#include "goshawk/ops/boxes/boxes.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

/// A head for one class on blank features, so that its outputs are its biases.
class BlankBoxHead : public OnEachDevice {
 protected:
  BoxHead build(const std::vector<float>& logits = {0, 0}) {
    const Scope scope(parameters.emplace(device(), 0));
    BoxHead head(scope, std::make_shared<MlpExtractor>(scope / "extractor", 1, options, Norm()), 2,
                 options);
    for (const Parameter& parameter : parameters->all()) {
      if (parameter.name == "predictor.cls_score.bias")
        parameter.value.detach().copy_(floats(logits));
    }
    return head;
  }

  /// One image with one object of 40×40 pixels, among so many slots.
  static Batch batch_with(int64_t slots) {
    Batch batch{.images = at::zeros({1, 3, 100, 100}),
                .sizes = floats({100, 100}, {1, 2}),
                .seeds = longs({7})};
    batch.objects.boxes = {.corners = floats({20, 20, 59, 59}).repeat({1, slots, 1}),
                           .counts = longs({1})};
    batch.objects.labels = at::ones({1, slots}, at::kLong);
    return std::move(batch).to(device());
  }

  BoxHeadOptions options{.coder_weights = {1, 1, 1, 1},
                         .box_loss = {.type = "giou", .weight = 1},
                         .matcher = {.foreground_iou = 0.5, .background_iou = 0.5},
                         .sampler = {.per_image = 64, .positive_fraction = 1},
                         .pooler = {.resolution = 2, .sampling_ratio = 1, .scales = {1}},
                         .fc_width = 4};
  std::optional<Parameters> parameters;
  Features features = {at::zeros({1, 1, 100, 100}).to(device())};
  /// Three quarters of the object, and some background.
  Boxes proposals{.corners = floats({20, 20, 49, 59, 70, 70, 89, 89}, {1, 2, 4}).to(device()),
                  .counts = longs({2}).to(device())};
};
GOSHAWK_ON_EACH_DEVICE(BlankBoxHead);

TEST_P(BlankBoxHead, TrainsAPositivesScoreTowardsItsIou) {
  const auto loss = [&] {
    SingleRank ranks;
    const BoxHead head = build({std::log(0.2F), std::log(0.8F)});
    return head.losses(head.sample(features, proposals, batch_with(1)), ranks)
        .front()
        .value.item<double>();
  };
  EXPECT_NEAR(loss(), -(2 * std::log(0.8) + std::log(0.2)) / 3, 1e-6);
  options.iou_targets = true;
  EXPECT_NEAR(loss(), -(1.75 * std::log(0.8) + 1.25 * std::log(0.2)) / 3, 1e-6);
}

TEST_P(BlankBoxHead, AddsJitteredCopiesThatDoNotDependOnThePadding) {
  options.jittered_boxes = 30;
  const BoxHead head = build();
  const auto sampled = [&](int64_t slots) {
    const Assignment found = head.sample(features, proposals, batch_with(slots)).assignment;
    return found.boxes.cpu().index({found.sample.present.cpu()});
  };
  const Tensor boxes = sampled(1);
  EXPECT_TRUE(close(sampled(3), boxes));
  ASSERT_EQ(boxes.size(0), 2 + 1 + 30);
  const Tensor moves = (boxes - floats({20, 20, 59, 59})).abs().amax(1);
  EXPECT_EQ((moves == 0).sum().item<int64_t>(), 1);
  EXPECT_EQ((moves <= 10).sum().item<int64_t>(), 1 + 1 + 30);
  EXPECT_GT(((moves > 5) & (moves < 10)).sum().item<int64_t>(), 0);
}

}  // namespace
}  // namespace goshawk::test
