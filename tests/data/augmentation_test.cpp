#include "goshawk/data/transforms/augmentation.h"
#include "goshawk/data/transforms/objects.h"

#include <opencv2/imgproc.hpp>

#include "goshawk/data/loading/sample_order.h"
#include "goshawk/families/load_config.h"
#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

TEST(Augmentation, BoxesStayOnTheirPixelsUnderEveryConvention) {
  const cv::Rect object(60, 30, 50, 40);
  cv::Mat3b pixels(120, 200, cv::Vec3b());
  pixels(object).setTo(cv::Scalar::all(255));
  const Image image{.width = 200,
                    .height = 120,
                    .objects = {{.box = {.x = 60, .y = 30, .width = 50, .height = 40}}}};
  InputOptions options =
      default_config(std::vector<std::string>{"INPUT.MIN_SIZE_TRAIN", "120", "INPUT.SCALE_JITTER",
                                              "(0.3, 2)", "INPUT.VERTICAL_FLIP_PROB_TRAIN", "0.5"})
          .input;
  int cropped = 0;
  int flipped = 0;
  for (int seed = 0; seed < 90; ++seed) {
    options.conventions = static_cast<Conventions>(seed % 3);
    const ImageTransform transform =
        object_augmentation(options)(Sample(image), Random(seed)).transform;
    cropped += transform.crop.width < image.width ? 1 : 0;
    flipped += transform.upside_down ? 1 : 0;
    EXPECT_LE(transform.size.height, 120);
    cv::Mat blue;
    cv::extractChannel(transform_pixels(pixels, transform), blue, 0);
    const cv::Rect seen = cv::boundingRect(blue > 127);
    const std::vector<Instance> instances = transform_objects(image, transform, std::vector{1}, {});
    ASSERT_EQ(instances.size(), 1U) << seed;
    // maskrcnn-benchmark scales the last pixel as if it were an edge.
    const float slack = options.conventions == Conventions::kMaskRcnnBenchmark ? 2 : 0.6;
    EXPECT_THAT(
        instances[0].corners,
        ::testing::Pointwise(
            ::testing::FloatNear(slack),
            std::vector<float>({cv::Point2f(seen.tl()).x, cv::Point2f(seen.tl()).y,
                                cv::Point2f(seen.br()).x - 1, cv::Point2f(seen.br()).y - 1})))
        << seed;
  }
  EXPECT_THAT(cropped, AllOf(::testing::Gt(30), ::testing::Lt(70)));
  EXPECT_THAT(flipped, AllOf(::testing::Gt(30), ::testing::Lt(60)));
}

TEST(Augmentation, EachColourChangeDoesWhatItsNameSays) {
  const cv::Mat3b pixels = (cv::Mat3b(1, 2) << cv::Vec3b(0, 0, 200), cv::Vec3b(100, 100, 100));
  const auto changed = [&](const ColourChange& change, int place) {
    return cv::Mat3b(recoloured(pixels, change))(0, place);
  };
  EXPECT_EQ(changed({}, 0), cv::Vec3b(0, 0, 200));
  EXPECT_EQ(changed({.brightness = 1.5}, 0), cv::Vec3b(0, 0, 255));
  EXPECT_EQ(changed({.brightness = 1.5}, 1), cv::Vec3b(150, 150, 150));
  EXPECT_EQ(changed({.contrast = 0}, 0), cv::Vec3b(80, 80, 80));
  EXPECT_EQ(changed({.saturation = 0}, 0), cv::Vec3b(60, 60, 60));
  EXPECT_EQ(changed({.hue = 1.0 / 3}, 0), cv::Vec3b(0, 200, 0));
  EXPECT_EQ(changed({.hue = 1.0 / 3}, 1), cv::Vec3b(100, 100, 100));
}

TEST(SampleOrder, RepeatsImagesAsOftenAsAskedOnAverage) {
  constexpr int kPasses = 400;
  const SampleOrder order({0, 0, 1, 0}, 2, Random(0), {1, 1.25, 3, 1.75});
  ASSERT_EQ(order.pass_length(), 7);
  std::vector<double> times(4);
  for (int position = 0; position < 7 * kPasses; ++position)
    times[order[position]] += 1.0 / kPasses;
  EXPECT_THAT(times, ::testing::Pointwise(::testing::DoubleNear(0.08), {1.0, 1.25, 3.0, 1.75}));
}

TEST(Crops, MostlyHoldAnObjectWholeAndIgnoreWhatTheyCutOff) {
  const Image image{.width = 4000,
                    .height = 3000,
                    .objects = {{.box = {.x = 3980, .y = 700, .width = 12, .height = 12}}}};
  const std::vector labels = {1};
  for (const Compose& steps :
       {Compose().then(RandomSlice(300)), Compose().then(LimitSize(200, 300))}) {
    int whole = 0;
    for (int seed = 0; seed < 200; ++seed) {
      const ImageTransform transform = steps(Sample(image), Random(seed)).transform;
      ASSERT_EQ(transform.size, steps.largest(Sample(image)).transform.size);
      ASSERT_EQ(transform.crop & cv::Rect(0, 0, 4000, 3000),
                cv::Rect(transform.crop.tl(), transform.size));
      for (const Instance& one : transform_objects(image, transform, labels, {}))
        whole += one.corners[2] - one.corners[0] == 11 ? 1 : 0;
    }
    EXPECT_NEAR(whole, 160, 20);
  }
  const ImageTransform sliver{
      .crop = {3900, 710, 100, 100}, .size = {100, 100}, .least_visible = 0.25};
  EXPECT_TRUE(transform_objects(image, sliver, labels, {}).empty());
  EXPECT_EQ(transform_ignored(image, sliver).size(), 1U);
}

TEST(Augmentation, SquaresHaveOneSizeInABatchAndHalfAreOfASquareCrop) {
  const Image image{.width = 200, .height = 100};
  const Compose steps =
      object_augmentation(default_config(std::vector<std::string>{
                                             "INPUT.RESIZE", "square", "INPUT.MIN_SIZE_TRAIN",
                                             "(32, 64, 96)", "INPUT.SQUARE_CROP_PROB_TRAIN", "0.5"})
                              .input);
  std::map<int, std::set<int>> sides_by_batch;
  std::set<int> sides;
  int cropped = 0;
  for (int seed = 0; seed < 200; ++seed) {
    const ImageTransform transform = steps(Sample(image, Random(seed / 4)), Random(seed)).transform;
    ASSERT_EQ(transform.size.width, transform.size.height);
    sides_by_batch[seed / 4].insert(transform.size.width);
    sides.insert(transform.size.width);
    if (transform.crop.width == image.width) continue;
    ++cropped;
    EXPECT_EQ(transform.crop.width, transform.crop.height);
    EXPECT_GE(transform.crop.height, 64);
    EXPECT_EQ(transform.crop & cv::Rect(0, 0, 200, 100), transform.crop);
  }
  for (const auto& [batch, own] : sides_by_batch) EXPECT_EQ(own.size(), 1U) << batch;
  EXPECT_EQ(sides.size(), 3U);
  EXPECT_NEAR(cropped, 100, 20);
}

}  // namespace
}  // namespace goshawk::test
