#include "goshawk/annotations/geometry/polygon.h"
#include "goshawk/ops/roi/mask_targets.h"
#include "goshawk/ops/roi/paste_mask.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

Tensor target_of(const InstanceMask& mask, const std::vector<float>& box) {
  const std::vector<std::vector<InstanceMask>> masks = {{mask}};
  return ops::mask_targets_on_host(floats(box, {1, 1, 4}), longs({0}, {1, 1}), masks, 28).masks[0];
}

TEST(MaskTargets, ATriangleHasMaskrcnnBenchmarksRows) {
  EXPECT_TRUE(close(target_of(PolygonMask{{10, 10, 50, 10, 10, 40}}, {10, 10, 50, 40}).sum(1),
                    at::arange(27, -1, -1)));
}

TEST(MaskTargets, ABitmapGivesWhatItsPolygonDoesWhenScaledAndMirrored) {
  const BitmapMask bitmap{.pixels = rasterize({{20, 20, 180, 30, 60, 150}}, 160, 200),
                          .x = {.scale = -2, .shift = 399},
                          .y = {.scale = 0.5}};
  const std::vector<float> box = {30, 5, 370, 78};
  const Tensor expected = target_of(PolygonMask{{359, 10, 39, 15, 279, 75}}, box);
  EXPECT_GT(expected.sum().item<float>(), 250);
  EXPECT_LT((target_of(bitmap, box) != expected).sum().item<int>(), 10);
}

TEST(MaskTargets, ABoxThatStartsOutsideTheImageIsMovedIn) {
  const PolygonMask triangle = {{0, 0, 9, 0, 0, 9}};
  EXPECT_TRUE(close(target_of(triangle, {-0.75, 0, 8.25, 9}), target_of(triangle, {0, 0, 9, 9})));
}

TEST(MaskTargets, ABitmapKeepsItsHole) {
  const Tensor ring = target_of(
      BitmapMask{.pixels = {.height = 4, .width = 4, .runs = {0, 5, 2, 2, 2, 5}}}, {0, 0, 4, 4});
  EXPECT_EQ(ring[14][14].item<float>(), 0);
  EXPECT_EQ(ring[14][2].item<float>(), 1);
}

TEST(MaskTargets, NegativesAndObjectsWithoutAMaskAreLeftOut) {
  const PolygonMask square = {{0, 0, 9, 0, 9, 9, 0, 9}};
  const std::vector<std::vector<InstanceMask>> masks = {{std::monostate(), square}, {square}};
  const auto targets = ops::mask_targets_on_host(floats({0, 0, 9, 9}).expand({2, 3, 4}),
                                                 longs({0, 1, -1, -1, 0, -1}, {2, 3}), masks, 4);
  EXPECT_TRUE(close(targets.chosen, longs({1, 4})));
  EXPECT_TRUE(close(targets.masks, at::ones({2, 4, 4})));
}

TEST(PasteMask, AFullMaskCoversMaskrcnnBenchmarksPixels) {
  const std::vector<float> ones(size_t{28} * 28, 1);
  const Rle mask =
      ops::paste_mask(ones.data(), 28, {.x1 = 10.3, .y1 = 20.6, .x2 = 50.2, .y2 = 80.9}, 100, 100);
  const Rect box = bounds_of(mask);
  EXPECT_EQ(area_of(mask), 2600);
  EXPECT_THAT((std::array{box.x, box.y, box.width, box.height}), ElementsAre(9, 20, 42, 62));
  EXPECT_THAT(
      ops::paste_mask(ones.data(), 28, {.x1 = -50, .y1 = -50, .x2 = 90, .y2 = 90}, 3, 4).runs,
      ElementsAre(0, 12));
  EXPECT_THAT(
      ops::paste_mask(ones.data(), 28, {.x1 = 50, .y1 = 50, .x2 = NAN, .y2 = 90}, 3, 4).runs,
      ElementsAre(12));
}

TEST(PasteMask, CostsOnlyTheBoxInAHugeImage) {
  const std::vector<float> full(16, 1);
  const Rle mask =
      ops::paste_mask(full.data(), 4, {.x1 = 7000, .y1 = 3000, .x2 = 7099, .y2 = 3049}, 4000, 8000);
  EXPECT_NEAR(area_of(mask), 100 * 50, 300);
  EXPECT_LE(mask.runs.capacity(), 1024U);
}

TEST(PasteMask, EqualsBilinearResizingOfThePaddedMask) {
  at::manual_seed(0);
  const Tensor probabilities = at::rand({8, 8});
  // Grown by 10/8 about its centre, the box is (-5, 10) to (45, 35).
  const Rle mask = ops::paste_mask(probabilities.const_data_ptr<float>(), 8,
                                   {.x1 = 0, .y1 = 12.5, .x2 = 40, .y2 = 32.5}, 30, 50);
  const Tensor resized = at::upsample_bilinear2d(
      at::constant_pad_nd(probabilities, {1, 1, 1, 1}).view({1, 1, 10, 10}), {26, 51}, false);
  const Tensor expected = at::constant_pad_nd(resized[0][0], {-5, 4, 10, -6}) > 0.5;
  EXPECT_TRUE(close(at::tensor(to_bitmap(mask)).view({30, 50}), expected));
}

TEST(PasteImageMask, IsWhereTheEnlargedLogitsArePositiveInsideTheWindow) {
  at::manual_seed(0);
  Tensor logits = at::full({12, 12}, -3.0);
  logits.slice(0, 4).slice(1, 2, 7).normal_();
  const Rle mask = ops::paste_image_mask(logits.const_data_ptr<float>(), 12,
                                         {.x1 = 10, .y1 = 5, .x2 = 81, .y2 = 48}, 60, 90);
  const Tensor expected = at::constant_pad_nd(
      at::upsample_bilinear2d(logits.view({1, 1, 12, 12}), {43, 71}, false) > 0, {10, 9, 5, 12});
  EXPECT_GT(area_of(mask), 100);
  EXPECT_TRUE(at::tensor(to_bitmap(mask)).equal(expected.flatten().to(at::kByte)));
}

}  // namespace
}  // namespace goshawk::test
