#include "goshawk/evaluation/diagnosis.h"

#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

Rect box_at(double x) {
  return {.x = x, .width = 10, .height = 10};
}

TEST(Diagnosis, FindsTheBestThresholdAndWhatGoesWrongThere) {
  const Dataset truth{
      .categories = {{.name = "cat"}, {.name = "dog"}},
      .images = {{.objects = {{.box = box_at(0)}, {.category = 1, .box = box_at(20)}}},
                 {.objects = {{.box = box_at(0)},
                              {.box = box_at(20)},
                              {.category = 1, .box = box_at(40)},
                              {.crowd = true, .box = box_at(60)}}}}};
  const std::vector<Result> results = {
      {.score = 0.9, .box = box_at(1)},
      {.category = 1, .score = 0.6, .box = box_at(20)},
      {.score = 0.2, .box = box_at(80)},
      {.image = 1, .score = 0.95, .box = box_at(60)},  // on the crowd
      {.image = 1, .score = 0.8, .box = box_at(0)},
      {.image = 1, .score = 0.75, .box = box_at(1)},  // the same again
      {.image = 1, .score = 0.7, .box = box_at(40)},  // a dog
      {.image = 1, .score = 0.1, .box = box_at(90)}};
  const Diagnosis diagnosis = diagnose(truth, results);
  EXPECT_DOUBLE_EQ(diagnosis.overall.best.threshold, 0.4);
  EXPECT_DOUBLE_EQ(diagnosis.overall.best.precision, 0.6);
  EXPECT_DOUBLE_EQ(diagnosis.overall.best.recall, 0.6);
  EXPECT_EQ(diagnosis.classes[0].objects, 3);
  EXPECT_DOUBLE_EQ(diagnosis.classes[0].best.threshold, 0.775);
  EXPECT_EQ(diagnosis.confusion,
            (decltype(diagnosis.confusion){
                {{0, 0}, 2}, {{1, 1}, 1}, {{1, 0}, 1}, {{-1, 0}, 1}, {{0, -1}, 1}}));
  EXPECT_THAT(diagnosis.faulty_images, ElementsAre(::testing::FieldsAre(1, 1, 1, 1)));
  EXPECT_EQ(diagnose(truth, {}).faulty_images.front().missed, 3);
}

TEST(Diagnosis, GivesOnlyAClassWithEnoughObjectsAThresholdOfItsOwn) {
  Dataset truth{.categories = {{.name = "cat"}, {.name = "dog"}}, .images = {{}}};
  std::vector<Result> results;
  const auto add = [&](int count, int category, double score, bool is_right) {
    for (int i = 0; i < count; ++i) {
      const Rect box = box_at(20.0 * static_cast<double>(results.size()));
      if (is_right) truth.images[0].objects.push_back({.category = category, .box = box});
      results.push_back({.category = category, .score = score, .box = box});
    }
  };
  add(20, 0, 0.9, true);
  add(2, 0, 0.7, false);
  add(19, 1, 0.4, true);
  add(30, 1, 0.2, false);
  add(1, 0, 0.1, false);
  const Diagnosis diagnosis = diagnose(truth, results);
  EXPECT_THAT(diagnosis.threshold_of(0), ::testing::Optional(::testing::DoubleEq(0.8)));
  EXPECT_THAT(diagnosis.threshold_of(1), ::testing::Optional(::testing::DoubleEq(0.3)));
  EXPECT_EQ(diagnosis.threshold_of(std::nullopt), diagnosis.threshold_of(1));
  EXPECT_EQ(diagnose(truth, {}).threshold_of(0), std::nullopt);
}

}  // namespace
}  // namespace goshawk::test
