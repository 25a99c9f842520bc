// Images, labels and splits that are not quite where an export says.

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/exports.h"

namespace goshawk::test {
namespace {

constexpr const char* kLine = "1 0.5 0.2 0.5 0.2\n";
constexpr const char* kNames = "cat\ndog\n";
constexpr const char* kYaml = "names: [cat, dog]\n";
constexpr const char* kXml =
    "<annotation><object><name>dog</name><bndbox><xmin>5</xmin><ymin>5</ymin><xmax>9</xmax><ymax>9</ymax></bndbox></object></annotation>";

std::string coco(const std::string& file) {
  return fmt::format(
      R"({{"images": [{{"id": 1, "file_name": "{}"}}], "categories": [{{"id": 1, "name": "dog"}}],
      "annotations": [{{"image_id": 1, "category_id": 1, "bbox": [50, 10, 100, 20]}}]}})",
      file);
}

Files operator+(Files first, const Files& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Two images to train on and one to validate on, with an object each.
Files splits_in(const std::string& root) {
  Files files;
  for (const std::string name : {"train/a", "train/b", "val/c"}) {
    files.emplace_back(fmt::format("{}images/{}.jpg", root, name), "");
    files.emplace_back(fmt::format("{}labels/{}.txt", root, name), kLine);
  }
  return files;
}

class FindingFiles : public ExportTest {
 protected:
  /// "train 2 2" for a split of two images and two objects.
  static std::vector<std::string> counts_at(const fs::path& path) {
    std::vector<std::string> counts;
    for (const DatasetSource& source : sources_at(path)) {
      Dataset dataset = read_dataset(source);
      locate_images(dataset, source);
      size_t objects = 0;
      for (const Image& image : dataset.images) objects += image.objects.size();
      counts.push_back(fmt::format("{} {} {}", source.split, dataset.images.size(), objects));
    }
    return counts;
  }

  static auto has_both_splits() { return ElementsAre("train 2 2", "val 1 1"); }
};

TEST_F(FindingFiles, LabelsAreMatchedHoweverLabelStudioSpellsTheirNames) {
  const Dataset dataset = open(export_of({{"classes.txt", kNames},
                                          {"images/écran 0.png", ""},
                                          {"labels/%C3%A9cran%200.txt", kLine},
                                          {"images/my photo (1).png", ""},
                                          {"labels/0a1b2c3d-my_photo_1.txt", kLine},
                                          {"images/win.png", ""},
                                          {"labels/photos%5Cwin.txt", kLine},
                                          {"images/loud.png", ""},
                                          {"labels/loud.TXT", kLine},
                                          {"images/20240101-x.png", ""},
                                          {"labels/20240101-x.txt", kLine},
                                          {"images/x.png", ""}}));
  for (const Image& image : dataset.images)
    EXPECT_EQ(image.objects.size(), image.id.text == "x" ? 0U : 1U) << image.file;
  EXPECT_THAT(problems_of(dataset), ElementsAre("label_found_by_name 4"));
  EXPECT_THAT(error_of([&] {
                open(export_of({{"classes.txt", kNames},
                                {"images/a.png", ""},
                                {"labels/0a1b2c3d-a.txt", kLine},
                                {"labels/1a1b2c3d-a.txt", kLine}}));
              }),
              Mentions("could be", "0a1b2c3d-a.txt", "1a1b2c3d-a.txt"));
}

TEST_F(FindingFiles, NamesThatDifferByNormalFormOrOuterSpacesAreOneFile) {
  for (const auto& [stated, stored] :
       {std::pair<std::string, std::string>("été", "e\u0301te\u0301"),
        {"e\u0301te\u0301", "été"},
        {" a", "a "}}) {
    const std::string image = stored + ".jpg";
    const std::string path = fmt::format("{0}/{0}.jpg", stated);
    const Files nested = {{fmt::format("{0}/{0}.jpg", stored), ""}};
    for (const Files& files : std::vector<Files>{
             nested + Files{{"train.json", coco(path)}},
             {{stated + ".xml", kXml}, {image, ""}},
             {{"ImageSets/Main/train.txt", stated},
              {"Annotations/" + stored + ".xml", kXml},
              {"JPEGImages/" + image, ""}},
             {{"classes.txt", kNames},
              {"labels/" + stated + ".txt", kLine},
              {"images/" + image, ""}},
             nested + Files{{"obj.names", kNames},
                            {"train.txt", path},
                            {fmt::format("{0}/{0}.txt", stored), kLine}},
             {{"1.json", R"({"shapes": [{"points": [[1, 1], [9, 1], [9, 9]]}], "imagePath": ")" +
                             stated + ".jpg\"}"},
              {image, ""}}}) {
      SCOPED_TRACE(files.front().first + " and " + files.back().first);
      const Dataset dataset = open(export_of(files));
      ASSERT_EQ(dataset.images.size(), 1U);
      EXPECT_EQ(fs::path(dataset.images[0].file).filename(), image);
      EXPECT_EQ(dataset.images[0].objects.size(), 1U);
      EXPECT_THAT(dataset.problems.summary(1), Not(HasSubstr("image")));
    }
    const fs::path pairs = export_of(nested + Files{{"train.txt", fmt::format("{0},{0}", path)}});
    EXPECT_EQ(fs::path(open(pairs).images.at(0).label_file).filename(), image);
  }
  const Dataset twice = open(export_of(
      {{"classes.txt", kNames}, {"é.jpg", "same"}, {"e\u0301.jpg", "same"}, {"é.txt", kLine}}));
  EXPECT_EQ(twice.images.size(), 1U);
  EXPECT_THAT(problems_of(twice), ElementsAre("repeated_file 1"));
  EXPECT_THAT(error_of([&] {
                open(export_of({{"a.json", coco("a.jpg")}, {" a.jpg", ""}, {"a .jpg", ""}}));
              }),
              Mentions("could be", "/ a.jpg", "/a .jpg"));
}

TEST_F(FindingFiles, AYoloDataSetThatHasMovedIsFoundAndTheFolderIsNamed) {
  const std::string splits = std::string(kYaml) + "train: images/train\nval: images/val\n";
  struct Case {
    std::string yaml;
    std::string data;
    std::string content;
  };
  for (const auto& [yaml, data, content] : std::vector<Case>{
           {"data.yaml", "parts/", splits + "path: /home/user/project/parts"},
           {"pets/data.yaml", "pets/", splits + R"(path: C:\Users\me\pets\)"},
           {"pets/data.yaml", "pets/", splits + "path: ../datasets/pets"},
           {"configs/data.yaml", "pets/", splits + "path: /content/pets"},
           {"data.yaml", "",
            kYaml + std::string("train: /content/x/images/train\nval: /content/x/images/val")}}) {
    SCOPED_TRACE(content);
    const fs::path root = export_of(splits_in(data) + Files{{yaml, content}});
    EXPECT_THAT(counts_at(root / yaml), has_both_splits());
    EXPECT_THAT(open(root / yaml).problems.summary(1),
                Mentions("is taken for it", (root / data).parent_path().string()));
  }
}

TEST_F(FindingFiles, AMissingFolderIsNotReplacedByItsNamesake) {
  const auto error = [&](const Files& files) {
    return error_of([&] { sources_at(export_of(splits_in("site_a/") + files) / "site_a"); });
  };
  const auto yaml = [](const std::string& lines) {
    return Files{{"site_a/data.yaml", kYaml + lines}};
  };
  for (const std::string missing : {"/mnt/not_mounted/site_b/images/val", "../site_b/images/val"}) {
    EXPECT_THAT(error(yaml("train: images/train\nval: " + missing)),
                Mentions("data.yaml:3", missing, "site_a/images/val"));
  }
  const Files rooted = yaml("path: /mnt/not_mounted/v2\ntrain: images/train\nval: images/val");
  EXPECT_THAT(error(rooted), Mentions("/mnt/not_mounted/v2", "site_a/images/train"));
  EXPECT_THAT(error(rooted + splits_in("v2/")),
              Mentions("/mnt/not_mounted/v2", "site_a/images/train", "é/v2/images/train"));
  EXPECT_THAT(
      error(yaml("train: /mnt/v2/images/train\nval: /mnt/v2/images/val") + splits_in("v2/")),
      Mentions("/mnt/v2/images/train", "site_a/images/train"));
  EXPECT_THAT(error({{"site_a/obj.names", kNames},
                     {"site_a/train.txt", "images/train/a.jpg"},
                     {"site_a/val.txt", "/mnt/site_b/images/val/c.jpg"}}),
              Mentions("val.txt:1", "/mnt/site_b/images/val/c.jpg", "site_a/images/val/c.jpg"));
  const Files with_test =
      yaml("train: images/train\nval: images/val\ntest: /mnt/site_b/images/val");
  EXPECT_THAT(counts_at(export_of(splits_in("site_a/") + with_test)), has_both_splits());
}

TEST_F(FindingFiles, YoloClassesAndImagesMayBeGivenInOtherWays) {
  const std::string splits = "train: images/train\nval: images/val\n";
  for (const Files& files : std::vector<Files>{
           {{"labels/train/classes.txt", "cat\n"}, {"labels/val/classes.txt", kNames}},
           {{"labels/train/classes.txt", kNames}},
           {{"data.yaml",
             kYaml +
                 std::string(
                     "train: [images/train/a.jpg, images/train/b.jpg]\nval:\n- images/val/c.jpg")}},
           {{"pets.yml", splits + "nc: 2.0"}}}) {
    SCOPED_TRACE(files.back().second);
    EXPECT_THAT(counts_at(export_of(splits_in("") + files)), has_both_splits());
  }
  EXPECT_EQ(
      open(export_of(splits_in("") + Files{{"data.yaml", splits + "nc: 2"}})).categories.at(1).name,
      "class_1");
  EXPECT_THAT(
      error_of([&] {
        counts_at(export_of(splits_in("") + Files{{"labels/train/classes.txt", kNames},
                                                  {"labels/val/classes.txt", "cat\nfox\n"}}));
      }),
      Mentions("class 1 is \"fox\"", "but \"dog\""));
  EXPECT_THAT(counts_at(export_of({{"train/labels/classes.txt", kNames},
                                   {"train/labels/a.txt", kLine},
                                   {"train/images/a.jpg", ""},
                                   {"val/labels/b.txt", kLine},
                                   {"val/images/b.jpg", ""}})),
              ElementsAre("train 1 1", "val 1 1"));
  const Files darknet = {{"obj.names", kNames}, {"JPEGImages/a.png", ""}, {"labels/a.txt", kLine}};
  for (const Files& files :
       {darknet, darknet + Files{{"train.txt", "/home/me/set/JPEGImages/a.png"}}})
    EXPECT_THAT(records_of(open(export_of(files))), ElementsAre("a.png 200×100: dog 50 10 100 20"));
}

TEST_F(FindingFiles, StrayFilesDoNotHideTheSplits) {
  for (const Files& stray :
       std::vector<Files>{{{"info.json", R"({"name": "coco-2017", "info": {"images": 2}})"}},
                          {{"results.json", R"([{"image_id": 1}])"}},
                          {{"validation/notes.json", R"({"categories": []})"}},
                          {{"metadata.xml", "<?xml version=\"1.0\"?><dc/>"}}}) {
    EXPECT_THAT(counts_at(export_of(stray + Files{{"train/labels.json", coco("1.jpg")},
                                                  {"train/data/1.jpg", ""},
                                                  {"validation/labels.json", coco("1.jpg")},
                                                  {"validation/data/1.jpg", ""}})),
                ElementsAre("train 1 1", "validation 1 1"))
        << stray.front().first;
  }
}

std::string labelme(const std::string& image) {
  return fmt::format(
      R"({{"version": "5.0", "flags": {{}}, "shapes": [{{"label": "dog", "shape_type": "rectangle", "points": [[1, 1], [9, 9]]}}], "imagePath": "{}"}})",
      image);
}

TEST_F(FindingFiles, AStrayLabelMeFileOrListOfClassesHidesNoDataSet) {
  const Files stray = {{"z.jpg", ""}, {"z.json", labelme("z.jpg")}};
  const fs::path whole =
      export_of(stray + Files{{"train.json", coco("a.jpg")}, {"a.jpg", ""}, {"b.jpg", ""}});
  EXPECT_THAT(records_of(located(whole)), ElementsAre(HasSubstr("a.jpg")));
  EXPECT_THAT(problems_of(located(whole)), ElementsAre("stray_labels 1"));
  for (const std::string& labels : {coco("a.jpg"), labelme("a.jpg")}) {
    const Files splits = {
        {"train/a.json", labels}, {"train/a.jpg", ""}, {"val/a.json", labels}, {"val/a.jpg", ""}};
    for (const Files& more : {stray, Files{{"classes.txt", kNames}, {"README.txt", "x"}}})
      EXPECT_THAT(counts_at(export_of(splits + more)), ElementsAre("train 1 1", "val 1 1"));
    EXPECT_THAT(problems_of(located(export_of(splits + Files{{"more/z.json", labelme("z.jpg")}}))),
                ElementsAre("stray_labels 1"));
  }
}

TEST_F(FindingFiles, LabelMeFilesApartFromTheirImagesGoByTheirOwnNames) {
  const Dataset dataset = located(export_of(
      {{"labels/a.json", labelme("../images/b.jpg")}, {"images/a.jpg", ""}, {"images/b.jpg", ""}}));
  EXPECT_THAT(records_of(dataset), ElementsAre(HasSubstr("a.jpg")));
  EXPECT_THAT(dataset.problems.summary(9), Mentions("1 × an image has no JSON file", "b.jpg"));
}

TEST_F(FindingFiles, PoseLinesWithoutTheirShapeAreRefused) {
  const auto read = [&](const std::string& lines) {
    return open(export_of({{"data.yaml", kYaml}, {"images/a.jpg", ""}, {"labels/a.txt", lines}}));
  };
  EXPECT_THAT(error_of([&] { read("0 .25 .5 .1 .3 .2 .4 2 .3 .4 2 .3 .6 1 0 0 0"); }),
              Mentions("a.txt:1", "kpt_shape: [4, 3]"));
  EXPECT_THAT(error_of([&] { read("0 .25 .5 .1 .3 .2 .4 2 .3 .4 2 .3 .6 1"); }),
              Mentions("a.txt:1", "kpt_shape: [3, 3]"));
  EXPECT_THAT(
      error_of([&] { read("0 .25 .7 .1 .3 .2 .6 .3 .6 .3 .8\n0 .8 .2 .2 .2 .75 .2 .8 .25 0 0"); }),
      Mentions("kpt_shape: [3, 2]"));
  // Quadrilaterals near the middle, whose first four numbers would make a box around the rest.
  EXPECT_TRUE(
      read("0 .4 .4 .5 .4 .5 .5 .4 .5\n0 .3 .3 .4 .3 .4 .4 .3 .4\n1 .5 .5 .6 .5 .6 .6 .5 .6")
          .images[0]
          .objects.at(2)
          .has_mask());
  EXPECT_TRUE(read("0 0 0 1 0 1 1 0 1 0 1").images[0].objects.at(0).has_mask());
}

TEST_F(FindingFiles, WhatIsPassedOverIsNamed) {
  const fs::path root = export_of(splits_in("") + Files{{"data.yaml", kYaml},
                                                        {"images/train/phone.HEIC", ""},
                                                        {"images/train/1/2/3/4/5/6/7/d.jpg", ""}});
  fs::create_symlink("/not/mounted", root / "images/train/more");
  EXPECT_THAT(open(root).problems.summary(1), Mentions("phone.HEIC", "5/6/7", "train/more"));
  EXPECT_THAT(problems_of(open(root)),
              ElementsAre("unsupported_image 1", "folder_too_deep 1", "broken_link 1"));
  EXPECT_THAT(error_of([&] { open(export_of({{"classes.txt", kNames}, {"images/a.heic", ""}})); }),
              Mentions("no images", "a.heic", "JPEG"));
  fs::remove(root / "labels/train/a.txt");
  fs::create_symlink("/not/mounted.txt", root / "labels/train/a.txt");
  EXPECT_THAT(error_of([&] { open(root); }), Mentions("cannot read", "a.txt"));
}

/// Takes all permissions from a folder, and from this thread the right of root to pass over that.
class Locked {
 public:
  explicit Locked(fs::path folder) : folder_(std::move(folder)) {
    fs::permissions(folder_, fs::perms::none);
    ::syscall(SYS_capget, &header_, before_.data());
    auto fewer = before_;
    fewer[0].effective &= ~(1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH);
    EXPECT_EQ(::syscall(SYS_capset, &header_, fewer.data()), 0);
  }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() {
    ::syscall(SYS_capset, &header_, before_.data());
    std::error_code ignored;
    fs::permissions(folder_, fs::perms::owner_all, ignored);
  }

 private:
  fs::path folder_;
  __user_cap_header_struct header_{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> before_{};
};

TEST_F(FindingFiles, AFolderThatCannotBeListedIsRefused) {
  const Files yolo = splits_in("") + Files{{"data.yaml", kYaml}, {"images/train/more/d.jpg", ""}};
  const Files voc = {
      {"ImageSets/Main/train.txt", "a"}, {"Annotations/a.xml", kXml}, {"JPEGImages/a.jpg", ""}};
  const Files split = {{"train/a.json", coco("a.jpg")}, {"train/a.jpg", ""}, {"valid/a.json", ""}};
  const Files apart = {
      {"train.json", coco("a.jpg")}, {"images/train/a.jpg", ""}, {"data/a.jpg", ""}};
  const Files labelme = {{"a.json", R"({"shapes": []})"}, {"a.jpg", ""}, {"more/b.json", ""}};
  const Files cities = {{"gtFine/train/a/a_gtFine_polygons.json", ""}, {"gtFine/train/b/b", ""}};
  const Files pairs = {{"train.txt", "a/a.jpg,b/a.png"}, {"a/a.jpg", ""}, {"b/a.png", ""}};
  for (const auto& [files, folder] :
       std::vector<std::pair<Files, std::string>>{{yolo, "labels"},
                                                  {yolo, "labels/val"},
                                                  {yolo, "images"},
                                                  {yolo, "images/train/more"},
                                                  {voc, "Annotations"},
                                                  {voc, "ImageSets/Main"},
                                                  {voc, "JPEGImages"},
                                                  {split, "valid"},
                                                  {apart, "images/train"},
                                                  {labelme, "more"},
                                                  {cities, "gtFine/train/b"},
                                                  {pairs, "b"}}) {
    const fs::path root = export_of(files);
    const Locked locked(root / folder);
    EXPECT_THAT(error_of([&] { counts_at(root); }),
                Mentions("é/" + folder, "cannot be listed", "Permission denied"));
  }
}

}  // namespace
}  // namespace goshawk::test
