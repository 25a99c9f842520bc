#include <fmt/format.h>

#include "goshawk/annotations/catalog.h"
#include "goshawk/annotations/coco_reader.h"
#include "goshawk/annotations/label_map.h"
#include "goshawk/annotations/results.h"
#include "tests/support/scratch.h"

namespace goshawk::test {
namespace {

/// Two images of 4×3 pixels, and the categories 90 and 0. `annotations` start on line 2.
std::string coco_text(std::string_view annotations) {
  return fmt::format(R"({{"annotations": [
{}],
"images": [{{"id": 10, "file_name": "b.png", "width": 4, "height": 3}}, {{"id": 9, "file_name": "a.png", "width": 4, "height": 3}}],
"categories": [{{"id": 90, "name": "cat"}}, {{"id": 0, "name": "dög"}}]}})",
                     annotations);
}

class Coco : public ::testing::Test {
 protected:
  Dataset read(std::string_view annotations) const {
    return read_coco(scratch.write("set.json", coco_text(annotations)));
  }

  /// A file with one annotation, in the first image, that has these further fields.
  Dataset read_one(std::string_view fields) const {
    return read(fmt::format(R"({{"id": 17, "image_id": 9, "category_id": 0, {}}})", fields));
  }

  std::string error(std::string_view fields) const {
    return error_of([&] { require_masks(read_one(fields)); });
  }

  std::string file_error(std::string_view text) const {
    return error_of([&] { read_coco(scratch.write("set.json", text)); });
  }

  Scratch scratch;
};

TEST_F(Coco, OrdersImagesByIdAndCategoriesAsListed) {
  const Dataset dataset = read_one(R"("bbox": [1, 0.5, 2, 2], "area": 3.5, "iscrowd": 1)");
  EXPECT_EQ(dataset.name, "set");
  EXPECT_EQ(dataset.images[0].file, "a.png");
  EXPECT_TRUE(dataset.images[1].objects.empty());
  const Object& object = dataset.images[0].objects.at(0);
  EXPECT_EQ(dataset.categories[object.category].name, "dög");
  EXPECT_EQ(object.box.y, 0.5);
  EXPECT_EQ(object.area, 3.5);
  EXPECT_TRUE(object.crowd);
}

TEST_F(Coco, EveryFormOfMaskGivesTheSamePixelsBoxAndArea) {
  for (const char* form : {"[[1, 0, 3, 0, 3, 2, 1, 2]]", "[1, 0, 3, 0, 3, 2, 1, 2]",
                           "[[0, 0, 1, 1], [1, 0, 3, 0, 3, 2, 1, 2]]",
                           R"({"size": [3, 4], "counts": [3, 2, 1, 2, 4]})",
                           R"({"counts": "32103", "size": [3, 4]})"}) {
    const Image image = read_one(fmt::format(R"("segmentation": {})", form)).images[0];
    const Object& object = image.objects.at(0);
    EXPECT_THAT(mask_of(object, image).runs, ElementsAre(3, 2, 1, 2, 4)) << form;
    EXPECT_THAT((std::array{object.box.x, object.box.y, object.box.width, object.box.height}),
                ElementsAre(1, 0, 2, 2));
    EXPECT_EQ(object.area, 4);
  }
}

TEST_F(Coco, TakesIdsAndNumbersOfOtherTypes) {
  const Dataset dataset = read(
      R"({"image_id": "10", "category_id": 90.0, "bbox": ["1", "0.5", 2, 2], "iscrowd": null, "segmentation": []})");
  const Object& object = dataset.images[1].objects.at(0);
  EXPECT_EQ(object.category, 0);
  EXPECT_EQ(object.box.y, 0.5);
  EXPECT_EQ(object.area, 4);
  EXPECT_FALSE(object.crowd);
}

TEST_F(Coco, ErrorsNameTheLineRecordAndField) {
  EXPECT_THAT(error(R"("bbox": [1, 2, 3])"),
              Mentions("set.json:2", "annotations[0].bbox", "3 numbers"));
  EXPECT_THAT(error(R"("bbox": [1, 2, NaN, 4])"), Mentions("annotations[0].bbox", "NaN"));
  EXPECT_THAT(error(R"("area": 1)"), Mentions("annotations[0]", "no \"bbox\""));
  EXPECT_THAT(error(R"("segmentation": [[1, 2, 3, 4, 5, 6, 7]])"), Mentions("7 numbers"));
  EXPECT_THAT(error(R"("segmentation": [[1, 2], [3, 4], [5, 6]])"), Mentions("as points"));
  EXPECT_THAT(error(R"("segmentation": {"size": [3, 4], "counts": [3, 2]})"),
              Mentions("cover 5 pixels", "has 12"));
  EXPECT_THAT(error(R"("segmentation": {"size": [4, 3], "counts": [3, 9]})"),
              Mentions("annotation 17", "a.png is 3 high"));
  EXPECT_THAT(error(R"("bbox": [1, 2, 3, 4])"),
              Mentions("none of its 1 annotations", "MODEL.MASK_ON False"));
  EXPECT_THAT(error_of([&] { read(R"({"image_id": 9, "category_id": 1, "bbox": [0, 0, 1, 1]})"); }),
              Mentions("\"category_id\" is 1", "no such id"));
}

TEST_F(Coco, RefusesFilesOfAnotherKind) {
  EXPECT_THAT(file_error(""), Mentions("set.json", "empty"));
  EXPECT_THAT(file_error("[]"), Mentions("no list of \"images\""));
  EXPECT_THAT(file_error("<html>"), Mentions("expected COCO JSON"));
  EXPECT_THAT(file_error(R"({"images": []})"), Mentions("no list of \"categories\""));
  EXPECT_THAT(file_error("{\"images\": \"\xE9\"}"), Mentions("UTF-8"));
  EXPECT_THAT(
      file_error(R"({"images": [{"id": 1, "file_name": "a"}, {"id": 1, "file_name": "b"}]})"),
      Mentions("images[1]", "both"));
}

TEST_F(Coco, RefusesEveryTruncationAndAnythingAfterTheEnd) {
  const std::string whole = coco_text(R"({"image_id": 9, "category_id": 0, "bbox": [0, 0, 1, 1]})");
  for (size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THAT(file_error(whole.substr(0, length)), HasSubstr("set.json")) << length;
  }
  EXPECT_THAT(file_error(whole + "\n" + whole), Mentions("set.json:5", "after its end"));
}

TEST_F(Coco, ResultsGoOutWithTheFilesOwnIdsAndComeBack) {
  Dataset truth = read("");
  truth.images[1].id = {.text = "b\"1", .quoted = true};
  const Rle mask{.height = 3, .width = 4, .runs = {3, 2, 7}};
  const std::vector<Result> results = {{.image = 1,
                                        .category = 0,
                                        .score = 0.1 + 0.2,
                                        .box = Rect{.x = 1, .width = 2, .height = 1.5},
                                        .mask = mask}};
  write_results(scratch / "bbox.json", results, truth, Task::kBoxes);
  EXPECT_EQ(
      read_text(scratch / "bbox.json"),
      R"([{"image_id": "b\"1", "category_id": 90, "bbox": [1, 0, 2, 1.5], "score": 0.30000000000000004}])"
      "\n");
  write_results(scratch / "segm.json", results, truth, Task::kMasks);
  EXPECT_EQ(read_results(scratch / "segm.json", truth, Task::kMasks).at(0).mask, mask);
  EXPECT_THAT(error_of([&] { read_results(scratch / "bbox.json", truth, Task::kMasks); }),
              Mentions("no \"segmentation\""));
  EXPECT_THAT(error_of([&] { read_results(scratch / "bbox.json", read(""), Task::kBoxes); }),
              Mentions("no such image"));
}

TEST_F(Coco, ImagesAreFoundInTheUsualLayouts) {
  for (int layout = 0;
       const auto& [file, images] : std::vector<std::pair<std::string, std::string>>{
           {"train/_annotations.coco.json", "train"},
           {"annotations/instances_val2017.json", "val2017"},
           {"annotations/instances_default.json", "images/default"},
           {"result.json", "images"},
           {"annotations/train.json", "images"}}) {
    const std::string root = fmt::format("{}/set/", layout++);
    const fs::path annotations = scratch.write(root + file, coco_text(""));
    const fs::path first = scratch.write(root + images + "/a.png", "");
    EXPECT_THAT(error_of([&] { open_dataset(find_dataset(annotations, "KEY")); }),
                Mentions("1 of its 2 images", "\"b.png\" (image 10)"));
    scratch.write(root + images + "/b.png", "");
    EXPECT_EQ(open_dataset(find_dataset(annotations.parent_path(), "KEY")).images[0].file, first);
  }
}

TEST(Catalog, KnowsTheOriginalsNames) {
  ::unsetenv("GOSHAWK_DATASETS");
  const DatasetSource source = find_dataset("coco_2014_minival", "KEY");
  EXPECT_EQ(source.file, "datasets/coco/annotations/instances_minival2014.json");
  EXPECT_EQ(source.image_folder, "datasets/coco/val2014");
  EXPECT_THAT(error_of([&] { open_dataset(source); }),
              Mentions("instances_minival2014.json", "GOSHAWK_DATASETS"));
  EXPECT_THAT(error_of([] { find_dataset("coco_2017_vall", "KEY"); }),
              Mentions("KEY", "name is coco_2017_val;"));
}

TEST_F(Coco, LabelsFollowNamesAndNotIds) {
  const std::vector<Dataset> sets = {
      read(""), {.categories = {{.id = {"1"}, .name = "fox"}, {.id = {"2"}, .name = "cat"}}}};
  const LabelMap labels = LabelMap::from(sets);
  EXPECT_THAT(labels.names(), ElementsAre("cat", "dög", "fox"));
  EXPECT_THAT(labels.labels_for(sets[1]), ElementsAre(3, 1));
  EXPECT_THAT(LabelMap::from(std::span(sets).first(1)).labels_for(sets[1]), ElementsAre(0, 1));
  const Dataset twice{.categories = {{.id = {"1"}, .name = "cat"}, {.id = {"2"}, .name = "cat"}}};
  EXPECT_THAT(error_of([&] { labels.labels_for(twice); }),
              Mentions("1 and 2 are both named \"cat\""));
}

TEST_F(Coco, TooFewOutputsPointAtTheFirstLabelOutOfRange) {
  const std::vector<Dataset> sets = {read_one(R"("bbox": [0, 0, 2, 2])")};
  const LabelMap labels = LabelMap::from(sets);
  EXPECT_THAT(error_of([&] { require_outputs(labels, 2, "KEY", sets); }),
              Mentions("KEY is 2", "set.json has 2 categories (cat, dög) and needs 3",
                       "annotation 17 (\"dög\") in a.png"));
  EXPECT_NO_THROW(require_outputs(labels, 81, "KEY", sets));
}

}  // namespace
}  // namespace goshawk::test
