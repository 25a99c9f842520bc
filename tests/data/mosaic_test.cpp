#include "goshawk/data/transforms/mosaic.h"

#include "goshawk/data/transforms/augmentation.h"
#include "goshawk/data/transforms/objects.h"
#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

TEST(Mosaic, ItsCellsCoverEachPixelOnce) {
  for (int seed = 0; seed < 50; ++seed) {
    cv::Mat1b counts(1 + seed, 1 + seed * 7 % 40, uint8_t{0});
    for (const cv::Rect& cell : mosaic_cells(counts.size(), Random(seed))) {
      ASSERT_FALSE(cell.empty());
      counts(cell) += 1;
    }
    EXPECT_EQ(cv::countNonZero(counts != 1), 0) << seed;
  }
}

TEST(Mosaic, LabelsMoveWithTheirPixels) {
  Example part{.pixels = cv::Mat(20, 30, CV_8UC3, cv::Scalar::all(0)),
               .instances = {{.corners = {2, 3, 9, 7},
                              .label = 4,
                              .mask = PolygonMask{{2, 3, 9, 3, 9, 7}},
                              .keypoints = {5, 6, 1, 31, 6, 1, 0, 0, 0}},
                             {.mask = BitmapMask{.x = {.scale = 2, .shift = 1}}}},
               .ignored = {{20, 10, 29, 19}}};
  part.pixels(cv::Rect(2, 3, 8, 5)) = cv::Scalar::all(255);
  Example mosaic = empty_mosaic({100, 80});
  paste_into(mosaic, part, {40, 50});

  const Instance& moved = mosaic.instances.at(0);
  EXPECT_EQ(moved.label, 4);
  EXPECT_THAT(moved.corners, ElementsAre(42, 53, 49, 57));
  EXPECT_EQ(cv::sum(mosaic.pixels(cv::Rect(42, 53, 8, 5)))[0], 40 * 255);
  EXPECT_THAT(std::get<PolygonMask>(moved.mask)[0], ElementsAre(42, 53, 49, 53, 49, 57));
  EXPECT_THAT(moved.keypoints, ElementsAre(45, 56, 1, 71, 56, 0, 40, 50, 0));
  const auto& bitmap = std::get<BitmapMask>(mosaic.instances.at(1).mask);
  EXPECT_THAT((std::array{bitmap.x.scale, bitmap.x.shift, bitmap.y.shift}), ElementsAre(2, 41, 50));
  EXPECT_THAT(mosaic.ignored, ElementsAre(Corners{60, 60, 69, 69}));
}

InstanceMask pasted(InstanceMask mask) {
  Example mosaic = empty_mosaic({100, 80});
  paste_into(mosaic,
             {.pixels = cv::Mat::zeros(20, 30, CV_8UC3), .instances = {{.mask = std::move(mask)}}},
             {40, 50});
  return mosaic.instances.at(0).mask;
}

TEST(Mosaic, APolygonEndsAtItsCell) {
  const PolygonMask parts = {{-10, 0, 10, 0, 10, 40}, {35, 0, 45, 0, 45, 10}};
  EXPECT_THAT(std::get<PolygonMask>(pasted(parts)),
              ElementsAre(ElementsAre(40, 50, 50, 50, 50, 70, 40, 70)));
}

TEST(Mosaic, ABitmapEndsAtItsCell) {
  // Mirrored and doubled, the cell shows columns 5 to 19, and rows 2 to 11. Runs span columns.
  const Rle whole{.height = 16, .width = 24, .runs = {3, 200, 7, 174}};
  const BitmapMask mask{
      .pixels = whole, .x = {.scale = -2, .shift = 40}, .y = {.scale = 2, .shift = -4}};
  std::vector<uint8_t> expected = to_bitmap(whole);
  for (int i = 0; i < 16 * 24; ++i)
    expected[i] &= cv::Rect(5, 2, 15, 10).contains(cv::Point(i % 24, i / 24)) ? 1 : 0;
  EXPECT_EQ(to_bitmap(std::get<BitmapMask>(pasted(mask)).pixels), expected);
}

TEST(Mosaic, ACellMostlyHasAWholeObject) {
  const Image image{.width = 1000,
                    .height = 800,
                    .objects = {{.box = {.x = 700, .y = 90, .width = 30, .height = 40}}}};
  int whole = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const ImageTransform transform = cropped_to(Sample(image), {64, 48}, Random(seed)).transform;
    ASSERT_EQ(transform.size, cv::Size(64, 48));
    for (const Instance& instance : transform_objects(image, transform, std::vector{1}, {}))
      whole += instance.corners[2] - instance.corners[0] == 29 &&
                       instance.corners[3] - instance.corners[1] == 39
                   ? 1
                   : 0;
  }
  EXPECT_NEAR(whole, 80, 12);
}

}  // namespace
}  // namespace goshawk::test
