// Pascal VOC and YOLO, in the folders that labelling tools export.

#include "tests/support/exports.h"

namespace goshawk::test {
namespace {

constexpr const char* kXml = R"(<?xml version="1.0" encoding="utf-8"?>
<annotation><filename>before renaming.jpg</filename>
<size><width>200</width><height>100</height></size>
<object><name> dög </name><difficult>0</difficult>
  <part><name>head</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></part>
  <bndbox><xmin>51</xmin><ymin>11.0</ymin><xmax>150</xmax><ymax>30</ymax></bndbox></object>
</annotation>
)";
constexpr const char* kLine = "1 0.5 0.2 0.5 0.2\n";
constexpr const char* kNames = "cat\ndög\n";
constexpr const char* kRecord = "a.jpg 200×100: dög 50 10 100 20";

class Exports : public ExportTest {
 protected:
  Dataset yolo(const std::string& labels, const std::string& yaml = "names: [cat, dög]\n") {
    return open(export_of({{"data.yaml", yaml}, {"images/a.jpg", ""}, {"labels/a.txt", labels}}));
  }

  Dataset voc(const std::string& xml) { return open(export_of({{"a.xml", xml}, {"a.jpg", ""}})); }
};

TEST_F(Exports, OfOneSplitWorkAsDownloaded) {
  for (const auto& [tool, files] : std::map<std::string, Files>{
           {"labelImg, VOC",
            {{"a.xml", kXml}, {"a.jpg", ""}, {"._a.xml", "junk"}, {"classes.txt", kNames}}},
           {"labelImg, YOLO",
            {{"a.txt", kLine}, {"a.jpg", ""}, {"._a.jpg", ""}, {"classes.txt", kNames}}},
           {"labelImg, YOLO apart",
            {{"labels/a.txt", kLine},
             {"images/a.jpg", ""},
             {"labels/classes.txt", kNames},
             {"images/contact_sheet.jpg", ""}}},
           {"labelImg, VOC apart", {{"labels/a.xml", kXml}, {"images/a.jpg", ""}}},
           {"Label Studio, VOC", {{"Annotations/a.xml", kXml}, {"images/a.jpg", ""}}},
           {"Label Studio, YOLO",
            {{"classes.txt", kNames},
             {"notes.json", "{}"},
             {"images/a.jpg", ""},
             {"labels/a.txt", kLine}}},
           {"CVAT, VOC",
            {{"labelmap.txt", ""},
             {"ImageSets/Main/default.txt", "a\n"},
             {"Annotations/a.xml", kXml},
             {"JPEGImages/a.jpg", ""}}},
           {"CVAT, YOLO 1.1",
            {{"obj.names", kNames},
             {"obj.data", ""},
             {"train.txt", "data/obj_train_data/a.jpg\n"},
             {"obj_train_data/a.jpg", ""},
             {"obj_train_data/a.txt", kLine}}},
           {"CVAT, Ultralytics",
            {{"data.yaml", "Week 1: Week 1.txt\nnames:\n  0: cat\n  1: dög\npath: .\n"},
             {"Week 1.txt", "data/images/Week 1/a.jpg\n"},
             {"images/Week 1/a.jpg", ""},
             {"labels/Week 1/a.txt", kLine}}},
           {"unpacked twice",
            {{"export/a.xml", kXml}, {"export/a.jpg", ""}, {"__MACOSX/export/._a.xml", ""}}}}) {
    SCOPED_TRACE(tool);
    const Dataset dataset = open(export_of(files));
    EXPECT_THAT(records_of(dataset), ElementsAre(kRecord));
    EXPECT_THAT(problems_of(dataset), ElementsAre());
    EXPECT_EQ(dataset.images[0].id.json(), "\"a\"");
  }
}

TEST_F(Exports, OfSeveralSplitsGiveEachItsOwn) {
  const auto coco = [](const std::string& file) {
    return fmt::format(
        R"({{"images": [{{"id": 0, "file_name": "{}", "width": 200, "height": 100}}], "categories": [{{"id": 1, "name": "dög"}}],
        "annotations": [{{"image_id": 0, "category_id": 1, "bbox": [50, 10, 100, 20]}}]}})",
        file);
  };
  struct Export {
    Files files;
    std::string validation;  // a path to just that split
  };
  for (
      const auto& [tool, layout] : std::map<std::string, Export>{
          {"Roboflow, COCO",
           {{{"train/_annotations.coco.json", coco("a.jpg")},
             {"train/a.jpg", ""},
             {"valid/_annotations.coco.json", coco("b.jpg")},
             {"valid/b.jpg", ""},
             {"test/_annotations.coco.json", ""}},
            "valid"}},
          {"Roboflow, VOC",
           {{{"train/a.xml", kXml},
             {"train/a.jpg", ""},
             {"valid/b.xml", kXml},
             {"valid/b.jpg", ""}},
            "valid"}},
          {"Roboflow, YOLO",
           {{{"data.yaml",
              "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n\nnc: 2\nnames: ['cat', 'dög']\nroboflow:\n  version: 1\n"},
             {"train/images/a.jpg", ""},
             {"train/labels/a.txt", kLine},
             {"valid/images/b.jpg", ""},
             {"valid/labels/b.txt", kLine}},
            "valid"}},
          {"Roboflow, Darknet",
           {{{"train/_darknet.labels", kNames},
             {"train/a.jpg", ""},
             {"train/a.txt", kLine},
             {"valid/_darknet.labels", kNames},
             {"valid/b.jpg", ""},
             {"valid/b.txt", kLine}},
            "valid"}},
          {"Ultralytics",
           {{{"pets.yaml",
              "path: /home/me/datasets/pets\ntrain: [images/train]\nval: images/val\ntest:\nnames: {1: dög, 0: cat}\ndownload: exit 1\n"},
             {"images/train/a.jpg", ""},
             {"labels/train/a.txt", kLine},
             {"images/val/b.jpg", ""},
             {"labels/val/b.txt", kLine}},
            "images/val"}},
          {"CVAT, COCO",
           {{{"annotations/instances_Train.json", coco("a.jpg")},
             {"annotations/person_keypoints_Train.json", ""},
             {"images/Train/a.jpg", ""},
             {"annotations/instances_Validation.json", coco("b.jpg")},
             {"images/Validation/b.jpg", ""}},
            "annotations/instances_Validation.json"}},
          {"Darknet",
           {{{"obj.names", kNames},
             {"train.txt", "data/obj/a.jpg\n"},
             {"test.txt", "data/obj/b.jpg\n"},
             {"obj/a.jpg", ""},
             {"obj/a.txt", kLine},
             {"obj/b.jpg", ""},
             {"obj/b.txt", kLine}},
            "test.txt"}},
          {"by hand, COCO",
           {{{"train_labels.json", coco("a.jpg")},
             {"train2024/a.jpg", ""},
             {"val_labels.json", coco("b.jpg")},
             {"valid/b.jpg", ""},
             {"stray.xml", ""}},
            "val_labels.json"}},
          {"by hand, VOC",
           {{{"annotations/train/a.xml", kXml},
             {"images/train/a.jpg", ""},
             {"annotations/eval/b.xml", kXml},
             {"images/eval/b.jpg", ""}},
            "annotations/eval"}},
          {"VOCdevkit",
           {{{"ImageSets/Main/train.txt", "a\n"},
             {"ImageSets/Main/val.txt", "b\n"},
             {"ImageSets/Main/trainval.txt", "a\nb\n"},
             {"ImageSets/Main/cat_train.txt", "a -1\n"},
             {"Annotations/a.xml", kXml},
             {"Annotations/b.xml", kXml},
             {"JPEGImages/a.jpg", ""},
             {"JPEGImages/b.jpg", ""}},
            "ImageSets/Main/val.txt"}}}) {
    SCOPED_TRACE(tool);
    const fs::path root = export_of(layout.files);
    EXPECT_THAT(records_of(open(root)), ElementsAre(kRecord));
    EXPECT_THAT(records_of(open(root, Purpose::kValidate)),
                ElementsAre("b.jpg 200×100: dög 50 10 100 20"));
    EXPECT_EQ(records_of(open(root / layout.validation)),
              records_of(open(root, Purpose::kValidate)));
  }
}

TEST_F(Exports, ThatAreUnclearOrUnknownAreRefused) {
  EXPECT_THAT(error_of([&] { open(export_of({{"a.json", ""}, {"b.json", ""}})); }),
              Mentions("KEY", "which is for training", "a.json", "b.json"));
  EXPECT_THAT(error_of([&] { open(export_of({{"a.jpg", ""}, {"a.txt", kLine}})); }),
              Mentions("no data set", "classes.txt"));
  EXPECT_THAT(error_of([&] { open(scratch.write("export.zip", "PK")); }),
              Mentions("export.zip", "cannot be read as a zip"));
  EXPECT_THAT(error_of([&] { open(scratch.write("a.xml", "<dataset/>")); }),
              Mentions("found <dataset>", "Export the labels as"));
  EXPECT_THAT(error_of([&] { voc("<dataset/>"); }), Mentions("no annotations in a.xml"));
}

TEST_F(Exports, NeverPassOneSplitOrListOfNamesOffAsAnother) {
  const auto with = [&](Files files) {
    files.insert(
        files.end(),
        {{"images/train/a.jpg", ""}, {"labels/train/a.txt", kLine}, {"images/valid/b.jpg", ""}});
    return export_of(files);
  };
  const auto error = [&](const Files& files, Purpose purpose) {
    return error_of([&] { open(with(files), purpose); });
  };
  const std::string names = "names: [cat, dög]\n";
  EXPECT_THAT(
      error({{"data.yaml", names + "train: images/train\nval: images/val\n"}}, Purpose::kValidate),
      Mentions("images/val", "not there"));
  EXPECT_THAT(
      error({{"data.yaml", names + "train: train/images\nval: val/images\n"}}, Purpose::kTrain),
      Mentions("data.yaml:3", "for both"));
  EXPECT_THAT(
      error({{"data.yaml", names}, {"labels/train/classes.txt", "dög\ncat\n"}}, Purpose::kTrain),
      Mentions("\"dög\" is class 0", "class 1 in"));
  EXPECT_THAT(error({{"annotations/val.json",
                      R"({"images": [{"id": 1, "file_name": "a.jpg"}], "categories": []})"}},
                    Purpose::kValidate),
              Mentions("cannot be found"));
  EXPECT_THAT(open(with({{"data.yaml", names}}), Purpose::kValidate).problems.summary(1),
              Mentions("all are background", "labels/valid"));
}

TEST_F(Exports, ReadTheSameHoweverTheirFilesWereSaved) {
  const std::string yaml = "names:\n  - cat\n  - dög\n";
  for (size_t i = 0; i < spellings_of("").size(); ++i) {
    const auto saved = [&](const std::string& text) { return spellings_of(text)[i]; };
    for (const Dataset& dataset :
         {yolo(saved(std::string("\n") + kLine + "\n"), saved(yaml)),
          open(export_of({{"classes.txt", saved(kNames)}, {"a.jpg", ""}, {"a.txt", saved(kLine)}})),
          open(export_of({{"ImageSets/Main/train.txt", saved("a\n\n")},
                          {"Annotations/a.xml", saved(kXml)},
                          {"JPEGImages/a.jpg", ""}}))})
      EXPECT_THAT(records_of(dataset), ElementsAre(kRecord)) << i;
  }
  EXPECT_THAT(error_of([&] { open(export_of({{"classes.txt", "cat\nd\xF6g\n"}, {"a.jpg", ""}})); }),
              Mentions("classes.txt:2", "not UTF-8"));
}

TEST_F(Exports, YoloHasPolygonsKeypointsAndBackgroundImages) {
  const Dataset polygon = yolo("1.0\t0.25 0.1  0.75 0.1 0.75 0.3");
  EXPECT_THAT(records_of(polygon), ElementsAre(kRecord));
  EXPECT_EQ(std::get<Polygons>(polygon.images[0].objects[0].segmentation),
            (Polygons{{50, 10, 150, 10, 150, 30}}));
  const Dataset pose =
      yolo("1 0.5 0.2 0.5 0.2 0.5 0.2 2 0.6 0.2 2", "names: [cat, dög]\nkpt_shape: [2, 3]\n");
  EXPECT_THAT(records_of(pose), ElementsAre(kRecord));
  const Dataset sparse = open(export_of({{"classes.txt", kNames},
                                         {"images/a.jpg", ""},
                                         {"images/b.png", ""},
                                         {"labels/b.txt", ""},
                                         {"labels/c.txt", kLine}}));
  EXPECT_THAT(records_of(sparse), ElementsAre("a.jpg 200×100: ", "b.png 200×100: "));
  EXPECT_THAT(problems_of(sparse), ElementsAre("label_without_image 1"));
}

TEST_F(Exports, YoloErrorsNameTheFileAndLine) {
  const auto error = [&](const std::string& line) { return error_of([&] { yolo(kLine + line); }); };
  EXPECT_THAT(error("2 0.5 0.5 0.1 0.1"),
              Mentions("labels/a.txt:2", "class is 2", "2 names (cat, dög)"));
  EXPECT_THAT(error("0 100 50 20 20"), Mentions("a.txt:2", "100 looks like pixels"));
  EXPECT_THAT(error("0 0,5 0,5 0,1 0,1"), Mentions("found \"0,5\""));
  EXPECT_THAT(error("0 0.5 0.5 0.1 0.1 0.9"), Mentions("5 numbers"));
  EXPECT_THAT(error_of([&] { yolo(kLine, "names: [cat, dög]\nnc: 3\n"); }),
              Mentions("data.yaml:2", "\"nc\" is 3"));
  EXPECT_THAT(error_of([&] { yolo(kLine, "names: {1: cat, 2: dög}\n"); }),
              Mentions("index from 0"));
  EXPECT_THAT(error_of([&] { yolo(kLine, "names: [cat, dög]\ntrain: gone\n"); }),
              Mentions("gone", "not there"));
}

TEST_F(Exports, VocKeepsDifficultObjectsApartAndNamesTheLineOfAnError) {
  const auto edited = [](const std::string& from, const std::string& to) {
    std::string xml = kXml;
    return xml.replace(xml.find(from), from.size(), to);
  };
  EXPECT_TRUE(voc(edited("<difficult>0", "<difficult>1")).images[0].objects[0].difficult);
  EXPECT_FALSE(voc(kXml).images[0].objects[0].difficult);
  EXPECT_THAT(error_of([&] { voc(edited("150", "")); }), Mentions("a.xml:6", "number in <xmax>"));
  EXPECT_THAT(error_of([&] { voc(edited(" dög ", "")); }), Mentions("a.xml:4", "no <name>"));
  EXPECT_THAT(error_of([&] { voc(edited("</object>", "")); }),
              Mentions("a.xml:7", "not valid XML"));
  const std::string entity =
      R"(<!DOCTYPE annotation [<!ENTITY e "expanded">]>)" + edited(" dög ", "&e;").substr(39);
  EXPECT_EQ(voc(entity).categories[0].name, "&e;");
}

}  // namespace
}  // namespace goshawk::test
