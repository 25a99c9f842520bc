#include <numeric>

#include "goshawk/data/loading/collate.h"
#include "goshawk/data/loading/test_batches.h"
#include "goshawk/data/loading/training_batches.h"
#include "goshawk/data/transforms/augmentation.h"
#include "goshawk/families/load_config.h"
#include "tests/data/object_pipeline.h"
#include "tests/support/datasets.h"
#include "tests/support/tensors.h"

namespace goshawk::test {
namespace {

std::vector<int> slice_of(const SampleOrder& order, int64_t first, int count) {
  std::vector<int> images(count);
  for (int& image : images) image = order[first++];
  return images;
}

TEST(SampleOrder, EachPassHasEveryImageOnceAndBatchesKeepToAGroup) {
  constexpr int kImages = 103;
  constexpr int kPasses = 8;
  std::vector<uint8_t> groups(kImages);
  std::fill_n(groups.begin(), 30, 1);
  std::vector<int> all(kImages);
  std::iota(all.begin(), all.end(), 0);
  const SampleOrder order(groups, 4, Random(0));
  for (int64_t pass = kPasses - 1; pass >= 0; --pass) {
    EXPECT_THAT(slice_of(order, pass * kImages, kImages),
                ::testing::UnorderedElementsAreArray(all));
  }
  int mixed = 0;
  for (int first = 0; first < kPasses * kImages; first += 4) {
    const auto tall =
        std::ranges::count_if(slice_of(order, first, 4), [](int image) { return image < 30; });
    if (tall % 4 != 0) ++mixed;
  }
  EXPECT_LE(mixed, 2 * kPasses);
  EXPECT_NE(slice_of(order, 0, 20), slice_of(order, kImages, 20));
  EXPECT_NE(slice_of(order, 0, 20), slice_of(SampleOrder(groups, 4, Random(1)), 0, 20));
  EXPECT_THAT(slice_of(SampleOrder({1}, 4, Random(0)), 0, 4), ElementsAre(0, 0, 0, 0));
}

TEST(Instances, AreClippedScaledAndMirrored) {
  const Image image{.width = 100,
                    .height = 50,
                    .objects = {{.category = 1,
                                 .box = {.x = 10, .y = -5, .width = 21, .height = 26},
                                 .segmentation = Polygons{{10, 0, 31, 0, 31, 21}}},
                                {.crowd = true, .box = {.width = 9, .height = 9}},
                                {.box = {.x = 150, .width = 9, .height = 9}},
                                {.box = {.x = 5, .y = 5, .width = -3, .height = 9}}}};
  const std::vector<int> labels = {4, 7};
  const auto plain = transform_objects(image, {.size = {200, 150}}, labels, {.masks = true});
  ASSERT_EQ(plain.size(), 1U);
  EXPECT_EQ(plain[0].label, 7);
  EXPECT_THAT(plain[0].corners, ElementsAre(20, 0, 60, 60));
  const auto mirrored =
      transform_objects(image, {.size = {200, 150}, .mirrored = true}, labels, {.masks = true});
  EXPECT_THAT(mirrored[0].corners, ElementsAre(139, 0, 179, 60));
  EXPECT_THAT(std::get<PolygonMask>(mirrored[0].mask)[0], ElementsAre(179, 0, 137, 0, 137, 63));
}

TEST(Instances, SwapLeftAndRightKeypointsAtEachReflection) {
  const std::vector<Category> categories = {{.skeleton = skeleton_of({"left", "nose", "right"})}};
  const Image image{.width = 100,
                    .height = 50,
                    .objects = {{.box = {.width = 50, .height = 50},
                                 .keypoints = {10, 20, 2, 7, 7, 0, 30, 40, 1}}}};
  const auto seen = [&](bool mirrored, bool upside_down) {
    return transform_objects(image,
                             {.size = {200, 150}, .mirrored = mirrored, .upside_down = upside_down},
                             std::vector{1}, {.keypoints = true}, categories)
        .at(0)
        .keypoints;
  };
  EXPECT_THAT(seen(false, false), ElementsAre(20, 60, 1, 0, 0, 0, 60, 120, 1));
  EXPECT_THAT(seen(true, false), ElementsAre(139, 120, 1, 0, 0, 0, 179, 60, 1));
  EXPECT_THAT(seen(false, true), ElementsAre(60, 29, 1, 0, 0, 0, 20, 89, 1));
  EXPECT_THAT(seen(true, true), ElementsAre(179, 89, 1, 0, 0, 0, 139, 29, 1));
  const ImageTransform continuous{
      .size = {200, 150}, .mirrored = true, .conventions = Conventions::kDetectron2};
  EXPECT_THAT(transform_objects(image, continuous, std::vector{1}, {.keypoints = true}, categories)
                  .at(0)
                  .keypoints,
              ElementsAre(139, 121.5, 1, 0, 0, 0, 179, 61.5, 1));
}

TEST(Instances, AndIgnoredObjectsFollowACrop) {
  const Object object{.box = {.x = 10, .y = 10, .width = 31, .height = 11},
                      .segmentation = Polygons{{30, 10, 40, 10, 40, 20}}};
  const Image image{.width = 100,
                    .height = 50,
                    .objects = {object, {.box = {.width = 9, .height = 9}}},
                    .ignored = {object}};
  const ImageTransform transform{.crop = {20, 5, 50, 40}, .size = {100, 80}, .mirrored = true};
  const auto instances = transform_objects(image, transform, std::vector{1}, {.masks = true});
  ASSERT_EQ(instances.size(), 1U);
  EXPECT_THAT(instances[0].corners, ElementsAre(59, 10, 99, 30));
  EXPECT_THAT(std::get<PolygonMask>(instances[0].mask)[0], ElementsAre(79, 10, 59, 10, 59, 30));
  EXPECT_THAT(transform_ignored(image, transform), ElementsAre(instances[0].corners));
  cv::Mat pixels(50, 100, CV_8UC3, cv::Scalar::all(0));
  pixels(cv::Rect(10, 10, 31, 11)) = cv::Scalar::all(255);
  EXPECT_EQ(transform_pixels(pixels, transform).at<cv::Vec3b>(20, 60)[0], 255);
  EXPECT_EQ(transform_pixels(pixels, transform).at<cv::Vec3b>(20, 55)[0], 0);
}

TEST(Crops, AreDrawnAgainForAnObjectAndThenTakenAsBackground) {
  InputOptions input = default_config().input;
  input.least_crop = 0.3;
  const auto misses = [&](const Rect& box) {
    const Image image{.width = 1000, .height = 1000, .objects = {{.box = box}}};
    int count = 0;
    for (uint64_t seed = 0; seed < 100; ++seed) {
      const ImageTransform transform =
          object_augmentation(input)(Sample(image), Random(seed)).transform;
      EXPECT_EQ(transform.crop & cv::Rect(0, 0, 1000, 1000), transform.crop);
      EXPECT_GE(std::min(transform.crop.width, transform.crop.height), 300);
      count += transform_objects(image, transform, std::vector{1}, {}).empty() ? 1 : 0;
    }
    return count;
  };
  EXPECT_LE(misses({.x = 200, .y = 200, .width = 50, .height = 50}), 2);  // one try misses 45 times
  EXPECT_GE(misses({.width = 2, .height = 2}), 90);
}

TEST(Collate, NormalisesThenPadsWithZeros) {
  const std::vector<Example> examples = {
      {.pixels = cv::Mat(1, 2, CV_8UC3, cv::Scalar(51, 102, 255))},
      {.pixels = cv::Mat(2, 1, CV_8UC3, cv::Scalar::all(0)),
       .instances = {{.label = 1}, {.label = 2}}}};
  const Batch bgr =
      collate(examples, {3, 2}, {.mean = {1, 2, 5}, .deviation = {1, 10, 100}, .bgr255 = true});
  EXPECT_TRUE(close(
      bgr.images[0],
      floats({50, 50, 0, 0, 0, 0, 10, 10, 0, 0, 0, 0, 2.5, 2.5, 0, 0, 0, 0}, {3, 2, 3}), 1e-6));
  EXPECT_TRUE(close(bgr.sizes, floats({2, 1, 1, 2}, {2, 2})));
  EXPECT_TRUE(close(bgr.objects.labels, longs({0, 0, 1, 2}, {2, 2})));
  EXPECT_TRUE(close(bgr.objects.boxes.counts, longs({0, 2})));
  const Batch rgb = collate(examples, {3, 2}, {.mean = {0, 0, 0}, .deviation = {1, 1, 1}});
  EXPECT_TRUE(close(rgb.images[0].select(1, 0).select(1, 0), floats({1, 0.4, 0.2}), 1e-6));
}

class Batches : public ::testing::Test {
 protected:
  Batches() {
    input.train_short_sides = {40, 64};
    input.test_short_side = 64;
  }

  TrainingBatches training(uint64_t seed) const {
    return {datasets,
            ClassTable::from(datasets),
            object_pipeline(input),
            {.batch_size = 2,
             .size_divisibility = 32,
             .drop_empty_images = drop_empty,
             .max_unreadable = 1,
             .seed = seed}};
  }

  std::vector<Dataset> datasets = {
      located(source_path("tests/fixtures/reference/shapes/val.json"))};
  InputOptions input = default_config().input;
  bool drop_empty = false;
};

TEST_F(Batches, DependOnlyOnTheSeedAndTheirNumber) {
  const TrainingBatches in_order = training(5);
  std::set<float> heights;
  for (int index = 0; index < 8; ++index) {
    const Batch batch = in_order(index);
    const Batch alone = training(5)(index);
    EXPECT_TRUE(close(batch.images, alone.images));
    EXPECT_TRUE(batch.seeds.equal(alone.seeds));
    EXPECT_FALSE(batch.seeds.equal(training(6)(index).seeds));
    EXPECT_EQ(batch.images.size(3) % 32, 0);
    heights.insert(batch.sizes[0].min().item<float>());
  }
  EXPECT_THAT(heights, ElementsAre(40, 64));
}

TEST_F(Batches, MirroringMovesPixelsAndBoxesTogether) {
  input.flip_probability = 0;
  const Batch plain = training(0)(0);
  input.flip_probability = 1;
  const Batch mirrored = training(0)(0);
  const auto width = plain.sizes[0][0].item<int64_t>();
  EXPECT_TRUE(
      close(mirrored.images[0].slice(2, 0, width), plain.images[0].slice(2, 0, width).flip(2)));
  EXPECT_TRUE(close(mirrored.objects.boxes.corners[0][0][0],
                    width - 1 - plain.objects.boxes.corners[0][0][2], 1e-6));
}

TEST_F(Batches, AreMosaicsUntilTheLastPartOfTheRun) {
  const TrainingBatches plain = training(0);
  input.mosaic_probability = 1;
  TrainingBatches mosaics = training(0);
  mosaics.set_run_length(20);
  EXPECT_EQ(mosaics.files(16).size(), 8U);
  EXPECT_EQ(mosaics(16).images.sizes(), plain(16).images.sizes());
  EXPECT_FALSE(close(mosaics(16).images, plain(16).images));
  EXPECT_TRUE(close(mosaics(16).images, mosaics(16).images));
  EXPECT_EQ(mosaics.files(17), plain.files(17));
  EXPECT_TRUE(close(mosaics(17).images, plain(17).images));
}

TEST_F(Batches, BlameOnlyTheImageOfAMosaicThatFails) {
  datasets[0].images.resize(3);
  datasets[0].images[0].file = "gone.png";
  input.mosaic_probability = 1;
  TrainingBatches mosaics = training(0);  // a second unreadable image would be too many
  mosaics.set_run_length(100);
  for (int index = 0; index < 8; ++index) EXPECT_NO_THROW(mosaics(index));
}

TEST_F(Batches, NeedAnObjectToTrainOn) {
  for (Image& image : datasets[0].images) {
    for (Object& object : image.objects) object.crowd = true;
  }
  EXPECT_THAT(error_of([&] { training(0); }),
              Mentions("val.json has no object", "iscrowd", "DATASETS.CROWDS"));
}

TEST_F(Batches, HoldImagesWithoutObjectsUnlessThoseAreDropped) {
  datasets[0].images.resize(2);
  datasets[0].images[0].objects.clear();
  EXPECT_EQ(training(0)(0).objects.boxes.counts.min().item<int64_t>(), 0);
  drop_empty = true;
  EXPECT_EQ(training(0).images(), 1);
  EXPECT_GT(training(0)(0).objects.boxes.counts.min().item<int64_t>(), 0);
}

TEST_F(Batches, TakeAnotherImageForOneThatFailsUntilTheBudgetIsSpent) {
  std::vector<Image>& images = datasets[0].images;
  images.resize(3);
  images[0].file = "gone.png";
  images[0].objects.clear();
  const TrainingBatches batches = training(0);
  for (int index = 0; index < 6; ++index) {
    EXPECT_GT(batches(index).objects.boxes.counts.min().item<int64_t>(), 0);
    EXPECT_TRUE(close(batches(index).images, training(0)(index).images));
  }
  const TestBatches tests(datasets[0], {input, 32}, 1, 1);
  EXPECT_THAT(tests(0).images, ElementsAre());
  EXPECT_THAT(tests(1).images, ElementsAre(1));
  images[1].file = "lost.png";
  EXPECT_THAT(error_of([&] {
                batches(0);
                batches(1);
              }),
              Mentions("lost.png", "2 unreadable", "DATASETS.MAX_UNREADABLE"));
}

TEST_F(Batches, ForTestingJoinOnlyImagesThatPadAlike) {
  const Image wide{.width = 120, .height = 64};
  const Image nearly_as_wide{.width = 100, .height = 64};
  const Image tall{.width = 64, .height = 120};
  const Dataset dataset{.images = {wide, tall, nearly_as_wide, wide}};
  const TestBatches batches(dataset, {input, 32}, 2, 0);
  ASSERT_EQ(batches.size(), 3);
  EXPECT_THAT(batches.images(0), ElementsAre(0, 2));
  EXPECT_THAT(batches.images(1), ElementsAre(1));
  EXPECT_THAT(batches.images(2), ElementsAre(3));
}

}  // namespace
}  // namespace goshawk::test
